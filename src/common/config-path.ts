import { existsSync } from 'node:fs';

const DEFAULT_PATH = 'faultline.yaml';

/** The settings file, if there is one. Asking first spares a command the libraries that read it. */
export function configPath(env: NodeJS.ProcessEnv = process.env): string | undefined {
  return env.FAULTLINE_CONFIG || (existsSync(DEFAULT_PATH) ? DEFAULT_PATH : undefined);
}

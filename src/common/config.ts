/** The settings file, faultline.yaml. */
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { z } from 'zod';
import { configPath } from './config-path.js';
import { InputError } from './input-error.js';

/** The operator's settings file. Each feature owns one top-level section and its schema. */
export interface Config {
  /** The sections that the file has. */
  names: string[];
  /** A section that is absent is checked as `{}`, so the schema's defaults apply. */
  section<Schema extends z.ZodType>(name: string, schema: Schema): z.output<Schema>;
}

/**
 * Reads the file that FAULTLINE_CONFIG names, or else faultline.yaml if there is one.
 * `${NAME}` in a value stands for that environment variable, which keeps secrets out of the file.
 */
export function loadConfig(env: NodeJS.ProcessEnv = process.env): Config {
  const path = configPath(env) ?? '';
  const sections = path ? readSections(path) : {};
  return {
    names: Object.keys(sections),
    section(name, schema) {
      const result = schema.safeParse(withVariables(sections[name] ?? {}, env, path));
      if (result.success) return result.data;
      throw new InputError(`The "${name}" section of ${path} is not valid:\n${z.prettifyError(result.error)}`);
    },
  };
}

function readSections(path: string): Record<string, unknown> {
  try {
    const sections = parse(new TextDecoder().decode(readFileSync(path))) ?? {};
    return z.record(z.string(), z.unknown()).parse(sections);
  } catch (error) {
    // Only the first line: the rest quotes the file, which may hold a password.
    const [reason] = (error as Error).message.split(/:?\n/);
    throw new InputError(
      `Cannot read ${path}: ${error instanceof z.ZodError ? 'it must map names to sections' : reason}.`,
    );
  }
}

function withVariables(value: unknown, env: NodeJS.ProcessEnv, path: string): unknown {
  if (Array.isArray(value)) return value.map((item) => withVariables(item, env, path));
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withVariables(item, env, path)]));
  }
  if (typeof value !== 'string') return value;
  return value.replace(/\$\{(\w+)\}/g, (_, name: string) => {
    const found = env[name];
    if (found === undefined) throw new InputError(`${path} uses the environment variable ${name}, which is not set.`);
    return found;
  });
}

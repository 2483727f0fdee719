/** Finds the other people's programs that the lab runs. It makes do without any of them. */
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

export const PROGRAMS = {
  nginx: 'nginx',
  postgres: 'PostgreSQL',
  redis: 'Redis',
  python: 'Python with redis and the OpenTelemetry SDK',
};
export type ProgramName = keyof typeof PROGRAMS;

/** The path of each program that is there. */
export type Installed = Partial<Record<ProgramName, string>>;

export function findInstalled(): Installed {
  const { PATH = '', FAULTLINE_LAB_PYTHON } = process.env;
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort().reverse() : [];
  const folders = [
    ...PATH.split(delimiter),
    '/usr/sbin',
    ...versions.map((each) => join(DEBIAN_POSTGRES, each, 'bin')),
  ];
  const find = (name: string): string | undefined => folders.map((folder) => join(folder, name)).find(existsSync);
  // The interpreter names itself, since a version manager's shim needs an environment that the mailer will not have.
  const probe = 'import sys, redis, opentelemetry.exporter.otlp.proto.http; print(sys.executable)';
  const python = spawnSync(FAULTLINE_LAB_PYTHON ?? 'python3', ['-c', probe], { encoding: 'utf8' }).stdout?.trim();
  return { nginx: find('nginx'), postgres: find('postgres'), redis: find('redis-server'), python: python || undefined };
}

/** Child processes, for tests and benchmarks alike: nothing here needs the test runner. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { RunningPractice } from '../../src/practice/server.js';

const BIN = fileURLToPath(new URL('../../bin/faultline.js', import.meta.url));

/** Resolves, with all of the output so far, once a process has printed something that matches. */
export function printed(child: ChildProcess, pattern: RegExp) {
  return new Promise<string>((resolve, reject) => {
    let output = '';
    const listen = (chunk: Buffer) => {
      output += chunk;
      if (!pattern.test(output)) return;
      for (const stream of [child.stdout, child.stderr]) stream?.off('data', listen);
      resolve(output);
    };
    for (const stream of [child.stdout, child.stderr]) stream?.on('data', listen);
    child.once('close', () => reject(new Error(`It ended without printing ${pattern}:\n${output}`)));
  });
}

/** Gives the exit status, or null if the signal ended it. */
export async function end(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.exitCode === null && child.signalCode === null) {
    child.kill(signal);
    await once(child, 'exit');
  }
  return child.exitCode;
}

/** Settings that point at a stand-in for Slack, in Socket Mode. */
export function slackEnv({ botToken, appToken, apiUrl }: RunningPractice) {
  return { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_URL: apiUrl };
}

/** Starts `faultline serve` or `faultline worker` as a process, with only these settings, and waits until it is ready. */
export async function launchIn(cwd: string, args: string[], env: Record<string, string>) {
  // The usual port for gRPC may be a Collector's, or another test's.
  const ports = args[0] === 'serve' && !args.includes('--grpc-port') ? ['--grpc-port', '0'] : [];
  const child = spawn(process.execPath, [BIN, ...args, ...ports], {
    cwd,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await printed(child, args[0] === 'serve' ? /(channel is|ready) at http/ : /"Ready"/);
  return { child, output: () => output };
}

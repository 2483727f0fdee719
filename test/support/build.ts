import { execFileSync } from 'node:child_process';

/** The command line and BullMQ's sandboxes run built JavaScript, so tests need a current `dist/`. */
export default function build() {
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
}

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratch } from '../support/paths.js';

/** The paths of a new self-signed certificate for loopback, and of its key. */
export function certificateFor(name: string) {
  const folder = scratch();
  const [cert, key] = ['crt', 'key'].map((ending) => join(folder, `${name}.${ending}`));
  const how = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
  const about = ['-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost', '-subj', `/CN=${name}`];
  execFileSync('openssl', [...how.split(' '), ...about, '-out', cert, '-keyout', key], { stdio: 'ignore' });
  return { cert, key };
}

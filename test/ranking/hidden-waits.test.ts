import { expect, it } from 'vitest';
import { call, type Node, snapshotOf, traffic, wobble } from '../support/engine.js';

const backend = (operation: string, attributes: object, i: number): Node => ({
  service: 'orders',
  operation,
  kind: 'client',
  own: 2 * wobble(i),
  attributes: JSON.stringify(attributes),
});
const insert = (i: number) =>
  backend('INSERT', { 'db.system.name': 'mysql', 'server.address': '10.0.0.5', 'server.port': 3306 }, i);
const publish = (i: number) => backend('publish', { 'messaging.system': 'rabbitmq' }, i);
const throwing = (message: string, own: number): Partial<Node> => ({
  own,
  error: true,
  children: [],
  attributes: JSON.stringify({ 'exception.type': 'Error', 'exception.message': message }),
});
const NO_CONNECTION = throwing('Timed out waiting for a connection from the pool', 2000);

/** orders writes to a database and then to a broker, with drivers that leave no span while they wait. */
function verdictWhen(broken: (i: number) => Partial<Node> & { isAbandoned?: boolean }) {
  const spans = traffic(120, (second, i) => {
    const { isAbandoned, ...change } = second >= 60 ? broken(i - 240) : { isAbandoned: false };
    const orders = { service: 'orders', own: 10 * wobble(i), children: [insert(i), publish(i)], ...change };
    const error = Boolean(orders.error || isAbandoned);
    return { service: 'web', own: 3 * wobble(i), error, children: [{ ...call('web', orders), error }] };
  });
  return snapshotOf({ spans }, 125).verdict;
}

it('blames a service whose pool is empty while nothing holds it', () => {
  expect(verdictWhen(() => NO_CONNECTION)).toMatchObject({ kind: 'culprit', contenders: ['orders'], fault: 'pool' });
});

it('blames the database when the first requests are stuck in it, and so hold the pool', () => {
  const verdict = verdictWhen((i) => (i < 4 ? { own: 4000, children: [], isAbandoned: true } : NO_CONNECTION));
  expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['mysql'] });
});

it('blames the database whose address an error names', () => {
  const verdict = verdictWhen(() => throwing('connect ECONNREFUSED 10.0.0.5:3306', 10));
  expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['mysql'] });
});

it('blames the broker when requests hang just where they would have called it', () => {
  const verdict = verdictWhen((i) => ({ own: 4000, children: [insert(i)], isAbandoned: true }));
  expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['rabbitmq'] });
});

it('blames the service when it throws an error of its own before any call', () => {
  const verdict = verdictWhen(() => throwing('price is not a number', 10));
  expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['orders'] });
});

import { expect, test } from 'vitest';
import { Versions } from '../../src/exceptions/read/versions.js';

test('as pods come and go, the gone are forgotten, and neither one that still runs nor its service is', () => {
  const versions = new Versions();
  versions.deployed('cart', null, 0, 'rolled out');
  versions.reported('cart', 'lasting', 0, 'held back');
  for (let pod = 0; pod < 50_000; pod++) {
    versions.reported('cart', `pod-${pod}`, pod, 'own');
    if (pod % 1000 === 0) versions.at('cart', 'lasting', pod);
  }
  const known = ['pod-0', 'pod-49999', 'lasting'].map((pod) => versions.at('cart', pod, 50_000));
  expect(known).toEqual(['rolled out', 'own', 'held back']);
});

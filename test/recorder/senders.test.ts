import { expect, test } from 'vitest';
import { HOUR_MS } from '../../src/common/time-units.js';
import { Senders } from '../../src/recorder/senders.js';

test('a signal is lacking only if no sender has had it from that service within the hour', () => {
  const senders = new Senders();
  senders.hear('SDK', { spans: ['cart', 'payments'], logs: ['retired'] }, 0);
  senders.hear('CI', { deployments: ['web'] }, 0);
  senders.hear('SDK', { spans: ['cart'] }, HOUR_MS);
  senders.hear('Prometheus', { metrics: ['cart', 'payments'] }, HOUR_MS);
  expect(senders.coverage(HOUR_MS + 1)).toEqual({
    lacking: { spans: ['payments'], metrics: [], logs: ['cart', 'payments'] },
    senders: [
      { name: 'CI', signals: ['deployments'], services: ['web'], agoMs: HOUR_MS + 1 },
      { name: 'Prometheus', signals: ['metrics'], services: ['cart', 'payments'], agoMs: 1 },
      { name: 'SDK', signals: ['spans'], services: ['cart'], agoMs: 1 },
    ],
  });
});

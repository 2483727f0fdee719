import type { Random } from './random.js';

const ENTRIES = ['gateway', 'frontend', 'storefront', 'web', 'edge', 'portal'];

const TOPICS = `accounts addresses ads audit auth basket billing bookings catalog checkout consent content coupons
  currency delivery devices documents email exports favorites feed fraud geo giftcards history images inventory
  invoices ledger limits loyalty media messages notify offers orders partners payments permissions pricing profile
  quotes ratings receipts recommend refunds reports returns reviews routing schedule search sessions settings
  shipping stock support tax tickets tracking translate vendors wallet warehouse`.split(/\s+/);

export function capitalized(word: string): string {
  return word[0].toUpperCase() + word.slice(1);
}

/** How different teams would write the name of one service. */
export const SPELLINGS: readonly ((topic: string) => string)[] = [
  (topic) => topic,
  (topic) => `${topic}service`,
  (topic) => `shop-${topic}-svc`,
  (topic) => `${capitalized(topic)}Api`,
  (topic) => `prod_${topic}`,
];

/** `count` different one-word topics, of which the first suits the service that faces the users. */
export function drawTopics(random: Random, count: number): string[] {
  const topics = random.shuffled(TOPICS);
  const inner = Array.from({ length: count - 1 }, (_, index) => {
    const round = Math.floor(index / topics.length);
    return topics[index % topics.length] + (round > 0 ? round + 1 : '');
  });
  return [random.pick(ENTRIES), ...inner];
}

export const MAX_OPERATIONS = 4;

export function operationName(topic: string, index: number, protocol: 'http' | 'grpc'): string {
  if (protocol === 'http') {
    return [`GET /${topic}/{id}`, `POST /${topic}`, `GET /${topic}`, `PUT /${topic}/{id}`][index];
  }
  return `${capitalized(topic)}/${['Get', 'Create', 'List', 'Update'][index]}`;
}

export const PAGES = ['GET /', 'POST /order', 'GET /item/{id}', 'GET /account'];

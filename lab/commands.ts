/** What can be typed at the lab's prompt. */
import { InputError } from '../src/common/input-error.js';
import { describeExperience } from './customers.js';
import { FAULTS, type FaultName, mend } from './faults.js';
import { SERVICES, type ServiceName } from './protocol.js';
import type { Shop } from './shop.js';

const STATUS_SECONDS = 10;
const FAULT_NAMES = Object.keys(FAULTS) as FaultName[];

export const HELP = [
  'break SERVICE FAULT   as in: break payments exception',
  'mend                  end every fault and pause',
  'deploy SERVICE        roll out a harmless version',
  'pause SERVICE         stop its telemetry, while it goes on serving',
  `status                what customers saw in the last ${STATUS_SECONDS} s`,
  'help, quit',
  '',
  `Services: ${SERVICES.join(', ')}`,
  'Faults:',
  ...FAULT_NAMES.map((name) => `  ${name.padEnd(20)}${FAULTS[name].help}`),
].join('\n');

function oneOf<Name extends string>(names: readonly Name[], kind: string, word = ''): Name {
  const found = names.find((name) => name === word);
  if (found) return found;
  throw new InputError(`${word ? `There is no ${kind} "${word}".` : `Name a ${kind}.`} Try ${names.join(', ')}.`);
}

/** Carries out a line, and says what it did. */
export async function obey(shop: Shop, line: string): Promise<string> {
  const [verb, name, ...rest] = line.trim().toLowerCase().split(/\s+/);
  const service = (): ServiceName => oneOf(SERVICES, 'service', name);
  switch (verb) {
    case 'break': {
      const [culprit, fault] = [service(), FAULTS[oneOf(FAULT_NAMES, 'fault', rest.join('-'))]];
      await fault.inject(shop, culprit);
      return `Broke ${culprit}: ${fault.help}.`;
    }
    case 'mend':
      mend(shop);
      return 'Everything is mended.';
    case 'deploy':
      await shop.deploy(service());
      return `Deployed ${name}.`;
    case 'pause':
      shop.set(service(), { paused: true });
      return `${name} sends no telemetry until you mend it.`;
    case 'status':
      return describeExperience(shop.customers.experience(Date.now() - STATUS_SECONDS * 1000));
    case 'help':
      return HELP;
    default:
      throw new InputError(`There is no command "${verb}". Type help.`);
  }
}

/** What can be typed at the lab's prompt. */
import { InputError } from '../src/common/input-error.js';
import { describeExperience } from './customers.js';
import { FAULTS, type Injected, missingFor } from './faults.js';
import { choreAt, deploy } from './normal-life.js';
import { SERVICES } from './protocol.js';
import type { Shop } from './shop.js';

const STATUS_SECONDS = 10;

export const HELP = [
  'break FAULT      as in: break bad-deploy',
  'mend             end every fault',
  'deploy SERVICE   roll out a harmless version',
  `status           what customers saw in the last ${STATUS_SECONDS} s`,
  'help, quit',
  '',
  'Faults:',
  ...Object.entries(FAULTS).map(([name, { help }]) => `  ${name.padEnd(18)}${help}`),
].join('\n');

function oneOf<Name extends string>(names: readonly Name[], kind: string, word: string): Name {
  const found = names.find((name) => name === word);
  if (found) return found;
  throw new InputError(`${word ? `There is no ${kind} "${word}".` : `Name a ${kind}.`} Try ${names.join(', ')}.`);
}

/** Does one thing to the shop at a time, so that a rollout never crosses another. */
export class Operator {
  private readonly faults = new Map<string, Injected>();
  private last: Promise<unknown> = Promise.resolve();
  private chores = 0;

  constructor(private readonly shop: Shop) {}

  /** Carries out a line, and says what it did. */
  obey(line: string): Promise<string> {
    const [verb, ...rest] = line.trim().toLowerCase().split(/\s+/);
    return this.inTurn(() => this.carryOut(verb, rest.join('-')));
  }

  /** The next step of normal life. It is left out while something is broken, since a deploy could mend that. */
  doChore(): Promise<unknown> {
    return this.inTurn(async () => this.faults.size === 0 && choreAt(this.chores++).run(this.shop));
  }

  private inTurn<Result>(act: () => Promise<Result>): Promise<Result> {
    const result = this.last.then(act);
    this.last = result.catch(() => {});
    return result;
  }

  private refuseIfBroken(part: string): void {
    const name = [...this.faults.keys()].find((each) => FAULTS[each].culprit === part);
    if (name) throw new InputError(`${part} already has the fault ${name}. Type mend first.`);
  }

  private async carryOut(verb: string, word: string): Promise<string> {
    switch (verb) {
      case 'break': {
        const name = oneOf(Object.keys(FAULTS), 'fault', word);
        const missing = missingFor(name, this.shop.installed);
        if (missing.length > 0) throw new InputError(`${name} needs ${missing.join(' and ')}. See docs/lab.md.`);
        this.refuseIfBroken(FAULTS[name].culprit);
        this.faults.set(name, await FAULTS[name].inject(this.shop));
        return `Broken: ${FAULTS[name].help}.`;
      }
      case 'mend':
        for (const fault of this.faults.values()) await fault.mend();
        this.faults.clear();
        return 'Everything is mended.';
      case 'deploy': {
        const service = oneOf(SERVICES, 'service', word);
        this.refuseIfBroken(service);
        await deploy(this.shop, service);
        return `Deployed ${service} ${this.shop.cluster.versionOf(service)}.`;
      }
      case 'status':
        return describeExperience(this.shop.customers.experience(Date.now() - STATUS_SECONDS * 1000));
      case 'help':
        return HELP;
      default:
        throw new InputError(`There is no command "${verb}". Type help.`);
    }
  }
}

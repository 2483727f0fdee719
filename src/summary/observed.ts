/** What the telemetry shows, as lines that each cite their evidence. */
import { formatDuration, formatList, formatScore, formatValue, isVisibleScore } from '../common/format.js';
import { harmSentence } from '../ranking/diagnosis/diagnose.js';
import type { Fact } from '../ranking/result.js';
import { type LinkTemplates, linksOf } from '../snapshot/links.js';
import { datedFact, partLabel, stretchOf } from '../snapshot/sentences.js';
import type { Deployment, NewLog, Snapshot } from '../snapshot/snapshot.js';
import {
  deployHappening,
  type Happening,
  impactHappenings,
  serviceHappenings,
  signOf,
  tellingLine,
  troubled,
} from '../snapshot/story.js';
import type { Citation, Entry, Evidence, Line } from './model.js';
import { excerpt, formatMoment, quoted } from './wording.js';

const MAX_FACTS = 6;
const MAX_SERVICES = 6;
const MAX_NEW_LOGS = 15;
const MAX_LOGS_IN_TIMELINE = 3;

type Details = Record<string, string | null | undefined>;

export class Observed {
  private readonly cited = new Map<string, Evidence>();

  constructor(
    readonly snapshot: Snapshot,
    private readonly links: LinkTemplates = {},
  ) {}

  /** What has been cited so far, numbered in that order. */
  evidence(): Evidence[] {
    return [...this.cited.values()];
  }

  impact(): Line | null {
    const { impact } = this.snapshot;
    if (!impact) return null;
    const lasted = impact.recoveredAt === null ? 'at least ' : '';
    const length = formatDuration((impact.recoveredAt ?? this.snapshot.cursor) - impact.since);
    const harm = excerpt(this.snapshot.diagnosis?.harm ?? harmSentence(impact), 900);
    return { text: `${harm} It lasted ${lasted}${length}`, sources: this.fact(impact.service, impact.fact).sources };
  }

  /** The evidence for the onset: that of the service which went wrong nearest to it. */
  onsetSources(onset: number): Citation[] {
    const distance = (since: number | null): number => Math.abs((since ?? Infinity) - onset);
    const [nearest] = troubled(this.snapshot).sort((a, b) => distance(a.since) - distance(b.since));
    const sign = nearest && signOf(nearest);
    return sign ? this.fact(nearest.service, sign).sources : this.rankingSources();
  }

  factsAbout(service: string, most = MAX_FACTS): Line[] {
    const suspect = this.snapshot.ranking.find((each) => each.service === service);
    const facts = [...(suspect?.explanation?.facts ?? []), ...(suspect?.facts ?? [])];
    const distinct = facts.filter((fact, index) => facts.findIndex(({ text }) => text === fact.text) === index);
    return distinct.slice(0, most).map((fact) => this.fact(service, fact));
  }

  rankingSources(): Citation[] {
    const { ranking, cursor } = this.snapshot;
    const places = ranking.slice(0, 5).map(({ service, score, parts }, index) => {
      const terms = Object.entries(parts).filter(([, value]) => isVisibleScore(value));
      const sum = terms.map(([name, value]) => `${partLabel(name)} ${formatScore(value)}`).join(', ');
      return [`${index + 1}. ${excerpt(service)}`, `${formatScore(score)}${sum && ` (${sum})`}`];
    });
    const [leader] = ranking;
    const links = leader?.facts[0] ? linksOf(leader.service, leader.facts[0], this.links) : [];
    const text = `The ranking of ${ranking.length} services at ${formatMoment(cursor)}`;
    return [this.cite(text, Object.fromEntries(places), links)];
  }

  deploys(): Entry[] | null {
    if (this.snapshot.signals.missing.includes('deployments')) return null;
    return this.snapshot.deployments.map((deployment) => this.deploy(deployment));
  }

  /** Errors first, if there are too many to list. Oldest first. */
  newLogs(most = MAX_NEW_LOGS): Entry[] | null {
    if (this.snapshot.signals.missing.includes('logs')) return null;
    return this.snapshot.newLogs
      .toSorted((a, b) => Number(b.isError) - Number(a.isError))
      .slice(0, most)
      .sort((a, b) => a.firstSeen - b.firstSeen)
      .map((log) => this.newLog(log));
  }

  timeline(): Entry[] {
    const { snapshot } = this;
    const services = troubled(snapshot)
      .slice(0, MAX_SERVICES)
      .flatMap((suspect) => serviceHappenings(suspect, snapshot));
    return [
      ...(this.deploys() ?? []),
      ...(this.newLogs(MAX_LOGS_IN_TIMELINE) ?? []),
      ...[...services, ...impactHappenings(snapshot)].map((happening) => this.entry(happening)),
    ];
  }

  private entry({ time, kind, service, headline, detail, fact }: Happening): Entry {
    return {
      time,
      kind: kind === 'impact' ? 'Impact begins' : kind === 'recovery' ? 'Impact ends' : 'Anomaly',
      who: null,
      text: excerpt(kind === 'recovery' || !detail ? headline : `${headline}: ${detail}`, 700),
      sources: fact ? this.fact(service, fact).sources : this.rankingSources(),
    };
  }

  private fact(service: string, fact: Fact): Line {
    const { cursor } = this.snapshot;
    const text = excerpt(datedFact(fact, cursor), 500);
    const details = {
      Source: `${fact.signal} of ${service}`,
      Measure: fact.measure,
      Time: `${formatMoment(fact.time).slice(0, 10)} ${stretchOf(fact, cursor)} UTC`,
      Value:
        fact.usual === null
          ? null
          : `${formatValue(fact.value, fact.unit)}, usually ${formatValue(fact.usual, fact.unit)}`,
      Instance: fact.instance,
      'Also involves': formatList(fact.related, 8),
      Trace: fact.traceId,
      'Usual trace': fact.usualTraceId,
      'Log line': fact.logLine,
    };
    return { text, sources: [this.cite(text, details, linksOf(service, fact, this.links))] };
  }

  /** Who deployed is left out on purpose. */
  private deploy(deployment: Deployment): Entry {
    const { time, service, version, instance, url } = deployment;
    const what = excerpt(`${service} ${version}${instance ? ` on ${instance}` : ''}`, 500);
    const links = linksOf(
      service,
      { signal: 'deployments', time, measure: version, instance: instance ?? undefined },
      this.links,
    );
    const sources = [this.cite(`Deploy of ${what}`, { Source: 'deployments', Time: formatMoment(time) }, links)];
    if (url) sources.push({ label: 'deploy', url });
    return { time, kind: 'Deploy', who: null, text: `${what}. ${deployHappening(deployment).detail}`, sources };
  }

  private newLog({ service, template, example, firstSeen, count, isError, exception }: NewLog): Entry {
    const pattern = excerpt(tellingLine(template, exception).replaceAll('<*>', '…'), 160);
    const details = {
      'First seen': formatMoment(firstSeen),
      Exception: exception && `${exception.type} (${exception.fingerprint})`,
      Example: example,
    };
    const links = linksOf(service, { signal: 'logs', time: firstSeen, measure: pattern }, this.links);
    const source = this.cite(`New in the logs of ${excerpt(service)}: ${pattern}`, details, links);
    const times = count === 1 ? 'once' : `${count.toLocaleString('en-US')} times in all`;
    const kind = exception ? 'New exception' : isError ? 'New error' : 'New log message';
    return {
      time: firstSeen,
      kind,
      who: null,
      text: `${excerpt(service)}: ${quoted(pattern)}, ${times}`,
      sources: [source],
    };
  }

  private cite(text: string, details: Details, sources: Citation[] = []): Citation {
    const key = JSON.stringify([text, details]);
    const evidence = this.cited.get(key) ?? {
      id: `E${this.cited.size + 1}`,
      text,
      sources,
      details: Object.entries(details).flatMap(([name, value]): Evidence['details'] =>
        value ? [[name, excerpt(value, 600)]] : [],
      ),
    };
    this.cited.set(key, evidence);
    return { label: evidence.id, url: `#${evidence.id.toLowerCase()}` };
  }
}

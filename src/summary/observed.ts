/** What the telemetry shows, as lines that each cite their evidence. */
import { formatDuration, formatList, formatValue } from '../common/format.js';
import type { Fact } from '../ranking/result.js';
import { type LinkTemplates, linksOf } from '../snapshot/links.js';
import type { Deployment, NewLog, Snapshot } from '../snapshot/snapshot.js';
import type { Citation, Entry, Evidence, Line } from './model.js';
import { excerpt, formatMoment, quoted } from './wording.js';

const MAX_FACTS = 5;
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
    const line = this.fact(impact.service, impact.fact);
    return { ...line, text: `${line.text}, for ${lasted}${length}` };
  }

  /** The evidence for the onset: that of the service which went wrong nearest to it. */
  onsetSources(onset: number): Citation[] {
    const distance = (since: number | null): number => Math.abs((since ?? Infinity) - onset);
    const [nearest] = this.snapshot.ranking
      .filter(({ facts, since }) => facts.length > 0 && since !== null)
      .sort((a, b) => distance(a.since) - distance(b.since));
    return nearest ? this.fact(nearest.service, nearest.facts[0]).sources : this.rankingSources();
  }

  factsAbout(service: string, most = MAX_FACTS): Line[] {
    const facts = this.snapshot.ranking.find((suspect) => suspect.service === service)?.facts ?? [];
    const distinct = facts.filter((fact, index) => facts.findIndex(({ text }) => text === fact.text) === index);
    return distinct.slice(0, most).map((fact) => this.fact(service, fact));
  }

  rankingSources(): Citation[] {
    const { ranking, cursor } = this.snapshot;
    const places = ranking.slice(0, 5).map(({ service, score, parts }, index) => {
      const terms = Object.entries(parts).filter(([, value]) => Math.abs(value) >= 0.005);
      const sum = terms.map(([name, value]) => `${name} ${value.toFixed(2)}`).join(', ');
      return [`${index + 1}. ${excerpt(service)}`, `${score.toFixed(2)}${sum && ` (${sum})`}`];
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
    const { ranking, impact } = this.snapshot;
    const entries = [...(this.deploys() ?? []), ...(this.newLogs(MAX_LOGS_IN_TIMELINE) ?? [])];
    const troubled = ranking.filter(({ state, facts }) => (state === 'abnormal' || state === 'affected') && facts[0]);
    for (const { service, state, since, facts } of troubled.slice(0, MAX_SERVICES)) {
      if (since === null) continue;
      const line = this.fact(service, facts[0]);
      const text = `${excerpt(service)} ${state === 'abnormal' ? 'turns abnormal' : 'is affected'}. At its clearest: ${line.text}`;
      entries.push({ ...line, text, time: since, kind: 'Anomaly', who: null });
    }
    if (impact) {
      const { sources, text } = this.fact(impact.service, impact.fact);
      entries.push({ time: impact.since, kind: 'Impact begins', who: null, text: `At its worst: ${text}`, sources });
      if (impact.recoveredAt !== null) {
        const back = `${excerpt(impact.service)} is back to usual`;
        entries.push({ time: impact.recoveredAt, kind: 'Impact ends', who: null, text: back, sources });
      }
    }
    return entries;
  }

  private fact(service: string, fact: Fact): Line {
    const text = excerpt(fact.text, 500);
    const details = {
      Source: `${fact.signal} of ${service}`,
      Measure: fact.measure,
      Time: formatMoment(fact.time),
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
  private deploy({ time, service, version, instance, url, anomalyAt }: Deployment): Entry {
    const what = excerpt(`${service} ${version}${instance ? ` on ${instance}` : ''}`, 500);
    const sequel =
      anomalyAt === null
        ? 'no anomaly followed there'
        : `an anomaly followed ${formatDuration(anomalyAt - time)} later`;
    const links = linksOf(
      service,
      { signal: 'deployments', time, measure: version, instance: instance ?? undefined },
      this.links,
    );
    const sources = [this.cite(`Deploy of ${what}`, { Source: 'deployments', Time: formatMoment(time) }, links)];
    if (url) sources.push({ label: 'deploy', url });
    return { time, kind: 'Deploy', who: null, text: `${what}; ${sequel}`, sources };
  }

  private newLog({ service, template, example, firstSeen, count, isError, exception }: NewLog): Entry {
    const pattern = excerpt(template.replaceAll('<*>', '…'), 160);
    const details = {
      'First seen': formatMoment(firstSeen),
      Exception: exception && `${exception.type} (${exception.fingerprint})`,
      Example: example,
    };
    const links = linksOf(service, { signal: 'logs', time: firstSeen, measure: pattern }, this.links);
    const source = this.cite(`New in the logs of ${excerpt(service)}: ${pattern}`, details, links);
    const times = count === 1 ? 'once' : `${count.toLocaleString('en-US')} times`;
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

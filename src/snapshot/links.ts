/** Links from a fact to the team's own dashboards, traces and logs. */
import { z } from 'zod';
import type { Fact } from '../ranking/result.js';

const PLACEHOLDER = /\{(service|instance|measure|traceId|from|to|fromIso|toIso)\}/g;
/** A link opens this far to each side of its fact, so that the usual level shows beside it. */
const MARGIN_MS = 15 * 60_000;

const template = z
  .string()
  .regex(/^https?:\/\/[^/?#{}\s]+(?:[/?#]|$)/, 'Expected an http or https address with no placeholder in its host');

/** The `links` section of the settings file: for each kind of evidence, where the team's own tools show it. */
export const linkSettings = z
  .strictObject({ trace: template, metrics: template, logs: template, deployments: template })
  .partial();

export type LinkTemplates = z.output<typeof linkSettings>;

export interface Link {
  label: string;
  url: string;
}

export type Linkable = Pick<Fact, 'signal' | 'time' | 'measure'> &
  Partial<Pick<Fact, 'instance' | 'traceId' | 'usualTraceId' | 'url'>>;

/** These would end the link early in Slack, Markdown or HTML. */
function sealed(url: string): string {
  return url.replace(/[\s<>|"'()`]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

/** An address that came with the data, and so may be anything, if it is one that is safe to link to. */
export function webAddress(url: string | undefined): string | undefined {
  return url && /^https?:\/\//i.test(url) && URL.canParse(url) ? sealed(new URL(url).href) : undefined;
}

function filled(pattern: string | undefined, values: Record<string, string | number>): string | undefined {
  const url = pattern?.replace(PLACEHOLDER, (_, name: string) =>
    encodeURIComponent(String(values[name]).replace(/\p{Cs}/gu, '')),
  );
  return url && sealed(url);
}

/** Where to see one service's fact in Grafana, Jaeger or whatever else the templates name. */
export function linksOf(service: string, fact: Linkable, templates: LinkTemplates): Link[] {
  const [from, to] = [Math.floor(fact.time - MARGIN_MS), Math.ceil(fact.time + MARGIN_MS)];
  const times = { from, to, fromIso: new Date(from).toISOString(), toIso: new Date(to).toISOString() };
  const values = {
    ...times,
    service,
    instance: fact.instance ?? '',
    measure: fact.measure,
    traceId: fact.traceId ?? '',
  };
  const { signal, traceId, usualTraceId } = fact;
  const links = [
    { label: 'the change', url: webAddress(fact.url) },
    { label: signal, url: signal === 'spans' ? undefined : filled(templates[signal], values) },
    { label: 'trace', url: traceId && filled(templates.trace, values) },
    { label: 'usual trace', url: usualTraceId && filled(templates.trace, { ...values, traceId: usualTraceId }) },
  ];
  return links.filter((link): link is Link => Boolean(link.url));
}

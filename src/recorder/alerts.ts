/** Reads the webhooks of alerting systems. An alert opens an outage's thread, and is not recorded. */

import { redact } from '../common/redact.js';
import { resourceOf } from '../engine/resource.js';
import { type Json, objectOf, objectsOf, parseJson, textOf } from '../ingest/json.js';
import { splitLabels } from '../ingest/services.js';
import { Refusal } from './refusal.js';

export interface Alert {
  /** The same in every notification of one firing. */
  key: string;
  text: string;
  firing: boolean;
  /** What its labels and words say that it is about. */
  subject: { service?: string; kind?: keyof typeof KIND_WORDS; environment?: string | null; runbook?: string };
}

const MAX_ALERTS = 10_000;
const LONGEST_TEXT = 300;
const LONGEST_URL = 800;

/** Its other events, such as an acknowledgement or a ping, change nothing. */
const FIRING_BY_PAGERDUTY_EVENT = new Map([
  ['incident.triggered', true],
  ['incident.reopened', true],
  ['incident.resolved', false],
]);

const KIND_WORDS = {
  latency: /latenc|slow|duration|response.?time|p9\d|apdex/i,
  errors: /error|fail|5xx|exception|availab|success/i,
};

/** What the first of the texts that names just one kind of harm says. */
function kindIn(...texts: (string | undefined)[]): Alert['subject']['kind'] {
  const named = texts.map((text = '') =>
    (['latency', 'errors'] as const).filter((kind) => KIND_WORDS[kind].test(text)),
  );
  return named.find(({ length }) => length === 1)?.[0];
}

/** As `runbook_url`, `runbook` or `playbook`. A link with a secret in it is not one to show. */
function runbookIn(fields: Json): string | undefined {
  const url = textOf(Object.entries(fields).find(([name]) => /^(?:run|play)book(?:_?(?:url|link))?$/i.test(name))?.[1]);
  return url !== undefined && url.length <= LONGEST_URL && redact(url) === url ? url : undefined;
}

function alertText(name: string, service: string | undefined, summary?: string): string {
  return redact(`${name}${service ? ` on ${service}` : ''}${summary ? `: ${summary}` : ''}`).slice(0, LONGEST_TEXT);
}

/** Grafana sends the same. */
function fromAlertmanager(webhook: Json, alerts: unknown[]): Alert[] {
  if (alerts.length > MAX_ALERTS)
    throw new Refusal('size', `It has over ${MAX_ALERTS} alerts. Group them more finely, or set max_alerts.`);
  return objectsOf(alerts).map((alert) => {
    const [labels, annotations] = [objectOf(alert.labels), objectOf(alert.annotations)];
    const summary = textOf(annotations.summary) ?? textOf(annotations.description);
    const [name, { service }] = [textOf(labels.alertname), splitLabels(labels).origin];
    return {
      key: JSON.stringify([textOf(alert.fingerprint) ?? labels, textOf(alert.startsAt)]),
      text: alertText(name ?? 'An alert', service, summary),
      subject: {
        service,
        kind: kindIn(name, summary),
        environment: resourceOf(labels).environment,
        runbook: runbookIn(annotations) ?? runbookIn(labels),
      },
      firing: (alert.status ?? webhook.status) !== 'resolved',
    };
  });
}

function fromPagerDuty({ event_type: type, data }: Json): Alert[] {
  const { id, title, service, incident_key: incidentKey, reopened_at: reopened } = objectOf(data);
  const firing = FIRING_BY_PAGERDUTY_EVENT.get(String(type));
  // An outage lasts while an alert fires, so one that paged someone would keep itself open.
  if (firing === undefined || textOf(incidentKey)?.startsWith('faultline-')) return [];
  const subject = { service: textOf(objectOf(service).summary), kind: kindIn(textOf(title)) };
  const text = alertText(textOf(title) ?? 'An incident', subject.service);
  return [{ key: JSON.stringify(['PagerDuty', id, reopened]), text, firing, subject }];
}

export function parseAlerts(body: Uint8Array): Alert[] {
  const webhook = objectOf(parseJson(new TextDecoder().decode(body)));
  if (Array.isArray(webhook.alerts)) return fromAlertmanager(webhook, webhook.alerts);
  if ('event_type' in objectOf(webhook.event)) return fromPagerDuty(objectOf(webhook.event));
  throw new Refusal('invalid', "It is not a webhook of Alertmanager, Grafana or PagerDuty's version 3.");
}

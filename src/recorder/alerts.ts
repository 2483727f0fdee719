/** Reads the webhooks of alerting systems. An alert opens an outage's thread, and is not recorded. */
import { isObject, objectOf, objectsOf, parseJson, textOf } from '../ingest/json.js';
import { redact } from '../ingest/redact.js';
import { splitLabels } from '../ingest/services.js';
import { Refusal } from './refusal.js';

export interface Alert {
  /** The same in every notification of one firing. */
  key: string;
  text: string;
  firing: boolean;
}

const MAX_ALERTS = 100;
const LONGEST_TEXT = 300;

/** The alerts of a webhook from Alertmanager, or from Grafana, which sends the same. */
export function parseAlerts(body: Uint8Array): Alert[] {
  const webhook = parseJson(new TextDecoder().decode(body));
  if (!isObject(webhook) || !Array.isArray(webhook.alerts))
    throw new Refusal('invalid', "It is not Alertmanager's webhook, which is JSON with a list called alerts.");
  return objectsOf(webhook.alerts.slice(0, MAX_ALERTS)).map((alert) => {
    const [labels, annotations] = [objectOf(alert.labels), objectOf(alert.annotations)];
    const { service } = splitLabels(labels).origin;
    const name = `${textOf(labels.alertname) ?? 'An alert'}${service ? ` on ${service}` : ''}`;
    const summary = textOf(annotations.summary ?? annotations.description);
    return {
      key: JSON.stringify([textOf(alert.fingerprint) ?? labels, textOf(alert.startsAt)]),
      text: redact(summary ? `${name}: ${summary}` : name).slice(0, LONGEST_TEXT),
      firing: (alert.status ?? webhook.status) !== 'resolved',
    };
  });
}

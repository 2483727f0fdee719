/**
 * Whose a series is. Meshes, Kubernetes's exporters and the Collector report on other programs, so their `job` or
 * `service` names the reporter, and the service that the numbers describe is in other labels.
 */
import { type Json, textOf } from '../json.js';
import { type Origin, splitLabels, workloadOf } from '../services.js';

/** The labels that Prometheus gives every series of a target. */
const TARGET_LABELS = ['job', 'instance', 'service', 'container', 'pod', 'namespace', 'node'];
const FORWARDER = /otel|opentelemetry|collector|pushgateway|alloy/;
const KUBERNETES_EXPORTER = /(?:^|[-/])(?:kubelet|cadvisor|kube-state-metrics)$/;
const WORKLOAD_KINDS = ['deployment', 'statefulset', 'daemonset', 'cronjob', 'horizontalpodautoscaler', 'rollout'];

function firstKnown(labels: Json, names: readonly string[]): string | undefined {
  return names.map((name) => textOf(labels[name])).find((value) => value !== undefined && value !== 'unknown');
}

/** Prometheus renames a series' own `job` to `exported_job` when the target has one too. This undoes that. */
function withOwnLabels(labels: Json): Json {
  if (!TARGET_LABELS.some((name) => labels[`exported_${name}`])) return labels;
  const own = { ...labels };
  const isForwarder = (name: string): boolean => labels[name] === labels.job || FORWARDER.test(String(labels[name]));
  const displaced = labels.exported_job ? ['service', 'app', 'container'].filter(isForwarder) : [];
  // A pod that reports on other pods or jobs says nothing of where those run.
  if (labels.exported_pod || (labels.exported_job && FORWARDER.test(String(labels.pod))))
    displaced.push('container', 'pod', 'namespace', 'node');
  for (const name of [...TARGET_LABELS, 'app']) {
    const exported = labels[`exported_${name}`];
    if (!exported && !displaced.includes(name)) continue;
    delete own[name];
    delete own[`exported_${name}`];
    // They are kept, since they may be all that tells two series apart.
    if (labels[name] !== undefined) own[`exporter_${name}`] = labels[name];
    if (exported) own[name] = exported;
  }
  return own;
}

/** A call is reported by the proxies at both of its ends. Each one's series belong to the service beside it. */
function istioService(labels: Json): string | undefined {
  const isCaller = labels.reporter === 'source';
  const side = isCaller ? 'source' : 'destination';
  const named = firstKnown(labels, [
    ...(labels.reporter === undefined ? ['service_name', 'service'] : []),
    ...[`${side}_canonical_service`, `${side}_app`],
    ...(isCaller ? ['app'] : ['destination_service_name']),
    `${side}_workload`,
  ]);
  return named ?? (isCaller ? undefined : firstKnown(labels, ['destination_service'])?.replace(/\.[\w-]+\.svc.*/, ''));
}

/** kube-state-metrics and cAdvisor. A sidecar's numbers are its pod's, and a node's are under its own name. */
function kubernetesSubject(name: string, labels: Json): string | undefined {
  const pod = firstKnown(labels, ['pod', 'pod_name']);
  const workload = firstKnown(labels, WORKLOAD_KINDS) ?? firstKnown(labels, ['replicaset'])?.replace(/-\w+$/, '');
  if (workload !== undefined) return workload;
  if (name.startsWith('kube_node_')) return textOf(labels.node);
  if (pod !== undefined && workloadOf(pod) !== pod) return workloadOf(pod);
  // Outside Kubernetes, cAdvisor has Docker's labels.
  return firstKnown(labels, ['container', 'container_label_com_docker_compose_service', 'pod', 'name']);
}

/** The service that a series describes, where that is not the one that reported it. */
export function subjectOf(name: string, labels: Json): string | undefined {
  const isIstio = name.startsWith('istio') || (name === '' && labels.destination_workload !== undefined);
  if (isIstio || labels.reporter === 'source' || labels.reporter === 'destination') return istioService(labels);
  // Linkerd.
  if (labels.direction === 'inbound' || labels.direction === 'outbound') return firstKnown(labels, WORKLOAD_KINDS);
  if (labels.client && labels.server && (name === '' || /service.?graph/.test(name)))
    return textOf(name.includes('_client') ? labels.client : labels.server);
  const isOfKubernetes =
    name.startsWith('kube_') ||
    name.startsWith('container_') ||
    (typeof labels.job === 'string' && KUBERNETES_EXPORTER.test(labels.job));
  if (!isOfKubernetes) return undefined;
  const hasOwnService = labels.service_name ?? (labels.service && !KUBERNETES_EXPORTER.test(String(labels.service)));
  return hasOwnService ? undefined : kubernetesSubject(name, labels);
}

/** The origin of a series with Prometheus's labels, and the labels that it leaves. */
export function splitSeriesLabels(name: string, written: Json): { origin: Origin; rest: Json } {
  const labels = withOwnLabels(written);
  const subject = subjectOf(name, labels);
  if (subject === undefined) return splitLabels(labels);
  const side = labels.reporter === 'source' ? 'source' : 'destination';
  const namespace = firstKnown(labels, [`${side}_workload_namespace`, 'namespace']);
  const { origin, rest } = splitLabels({ ...labels, 'service.name': subject, ...(namespace && { namespace }) });
  const isOwnPod = origin.instance !== undefined && origin.instance !== labels.instance && !isReporter(origin.instance);
  if (isOwnPod || labels.reporter || labels.direction) return { origin, rest };
  // The address that was scraped is the reporter's, and no instance of the service.
  return { origin: { ...origin, instance: undefined }, rest: { ...rest, exporter_instance: origin.instance } };
}

function isReporter(pod: string): boolean {
  return FORWARDER.test(pod) || KUBERNETES_EXPORTER.test(workloadOf(pod));
}

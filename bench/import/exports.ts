/** The same shop as clouds, log services and Kubernetes export it. */
import {
  type Format,
  hex,
  iso,
  json,
  level,
  lines,
  message,
  noise,
  range,
  route,
  service,
  time,
  value,
} from './corpus.js';

/** Each batch is a run of a list's items. */
const items = (make: (index: number) => unknown, before: string, after: string): Format => ({
  parser: 'json',
  batch: (batch) => JSON.stringify(range(batch, make)).slice(1, -1),
  around: [before, ',', after],
});

function xrayTrace(index: number): object {
  const times = { start_time: time(index) / 1000, end_time: (time(index) + value(index)) / 1000 };
  const http = { request: { method: 'GET', url: `https://shop.example${route(index)}` }, response: { status: 200 } };
  const subsegments = [{ id: hex(index + 1e7, 2), name: service(index + 1), namespace: 'remote', ...times, http }];
  const id = `1-69a55fa0-${hex(index, 3)}`;
  const segment = { id: hex(index, 2), trace_id: id, name: service(index), ...times, http, subsegments };
  return { Id: id, Segments: [{ Id: segment.id, Document: JSON.stringify(segment) }] };
}

export const EXPORTS: Record<string, Format> = {
  'CloudWatch metrics': {
    parser: 'json',
    batch: json((batch) => ({
      Id: `m${batch}`,
      Label: `${service(batch)} CPUUtilization`,
      Timestamps: range(batch, iso),
      Values: range(batch, value),
    })),
    around: ['{"MetricDataResults":[', ',', ']}'],
  },
  'CloudWatch Logs Insights': items(
    (index) => [
      { field: '@timestamp', value: iso(index).replace('T', ' ').slice(0, -1) },
      { field: '@message', value: message(index) },
      { field: '@log', value: `1:/ecs/${service(index)}` },
    ],
    '{"results":[',
    ']}',
  ),
  'Datadog metrics': {
    parser: 'json',
    batch: json((batch) => ({
      metric: 'queue.depth',
      tag_set: [`service:${service(batch)}`],
      pointlist: range(batch, (index) => [time(index), value(index)]),
    })),
    around: ['{"series":[', ',', ']}'],
  },
  'Datadog logs': items(
    (index) => ({
      type: 'log',
      attributes: {
        timestamp: iso(index),
        service: service(index),
        status: level(index),
        message: message(index),
        tags: ['env:prod'],
      },
    }),
    '{"data":[',
    ']}',
  ),
  Splunk: {
    parser: 'json lines',
    batch: lines((offset) => {
      const result = {
        _raw: message(offset),
        _time: iso(offset),
        host: 'vm1',
        service: service(offset),
        index: 'main',
      };
      return JSON.stringify({ preview: false, offset, result });
    }),
  },
  'Google Cloud Logging': items(
    (index) => ({
      insertId: hex(index, 2),
      timestamp: iso(index),
      severity: level(index).toUpperCase(),
      textPayload: message(index),
      resource: { type: 'cloud_run_revision', labels: { service_name: service(index) } },
    }),
    '[',
    ']',
  ),
  'Application Insights': {
    parser: 'csv',
    batch: lines(
      (index) =>
        `${iso(index)},${hex(index, 2)},GET ${route(index)},True,200,${value(index)},request,${hex(index >> 3, 4)},${service(index)}`,
    ),
    around: ['timestamp,id,name,success,resultCode,duration,itemType,operation_Id,cloud_RoleName\n', '', ''],
  },
  'X-Ray': items(xrayTrace, '{"Traces":[', ']}'),
  ALB: {
    parser: 'lines',
    batch: lines(
      (index) =>
        `https ${iso(index)} app/shop/0a 192.0.2.7:${noise(index) % 60_000} 10.0.1.5:80 0.001 0.${noise(index) % 999} 0.000 200 200 300 900 ` +
        `"GET https://shop.example:443${route(index)} HTTP/1.1" "curl/8.5" - - arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/${service(index)}/0f "Root=1-${hex(index, 4)}"`,
    ),
  },
  'Kubernetes events': items(
    (index) => ({
      involvedObject: { kind: 'Pod', name: `${service(index)}-5f6585d649-fnmft`, namespace: 'shop' },
      metadata: { name: hex(index, 4), namespace: 'shop', creationTimestamp: iso(index) },
      lastTimestamp: iso(index),
      reason: 'Unhealthy',
      message: message(index),
      type: 'Warning',
    }),
    '{"apiVersion":"v1","items":[',
    ']}',
  ),
};

import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchLogRecordProcessor, LoggerProvider, type LogRecordExporter } from '@opentelemetry/sdk-logs';
import { MeterProvider, PeriodicExportingMetricReader, type PushMetricExporter } from '@opentelemetry/sdk-metrics';
import { BatchSpanProcessor, NodeTracerProvider, type SpanExporter } from '@opentelemetry/sdk-trace-node';

/** A failed span, a count and a log line with a secret, through OpenTelemetry's own SDK. */
export async function exportOneOfEach(spans: SpanExporter, samples: PushMetricExporter, lines: LogRecordExporter) {
  const resource = resourceFromAttributes({ 'service.name': 'cart', 'service.instance.id': 'cart-1' });
  const traces = new NodeTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(spans)] });
  const metrics = new MeterProvider({ resource, readers: [new PeriodicExportingMetricReader({ exporter: samples })] });
  const logs = new LoggerProvider({ resource, processors: [new BatchLogRecordProcessor({ exporter: lines })] });
  traces.getTracer('test').startSpan('GET /cart').setStatus({ code: 2 }).end();
  metrics.getMeter('test').createCounter('orders').add(3);
  logs.getLogger('test').emit({ body: 'login with password=hunter2', severityNumber: 17 });
  await Promise.all([traces, metrics, logs].map((provider) => provider.shutdown()));
}

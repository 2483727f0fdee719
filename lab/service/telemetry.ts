/** The official OpenTelemetry SDK, set up as any Node.js service would. It must load before `node:http` does. */
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { trace } from '@opentelemetry/api';
import { SeverityNumber } from '@opentelemetry/api-logs';
import { type ExportResult, ExportResultCode } from '@opentelemetry/core';
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-proto';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { registerInstrumentations } from '@opentelemetry/instrumentation';
import { HttpInstrumentation } from '@opentelemetry/instrumentation-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchLogRecordProcessor, LoggerProvider } from '@opentelemetry/sdk-logs';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { self } from './launch.js';

const EXPORT_MS = 2000;

interface Exporter {
  export(items: never, done: (result: ExportResult) => void): void;
}

function exporterOf<Made extends Exporter>(Kind: new (to: { url: string }) => Made, signal: string): Made {
  const exporter = new Kind({ url: `${self.recorder}/v1/${signal}` });
  const send = exporter.export.bind(exporter);
  exporter.export = (items, done) => (self.paused ? done({ code: ExportResultCode.SUCCESS }) : send(items, done));
  return exporter;
}

// No resource detectors: they would add the host's name, the user's, and the command line.
const resource = resourceFromAttributes({
  'service.name': self.service,
  'service.instance.id': self.instance,
  'service.version': self.version,
});
const tracerProvider = new NodeTracerProvider({
  resource,
  spanProcessors: [
    new BatchSpanProcessor(exporterOf(OTLPTraceExporter, 'traces'), { scheduledDelayMillis: EXPORT_MS }),
  ],
});
const meterProvider = new MeterProvider({
  resource,
  readers: [
    new PeriodicExportingMetricReader({
      exporter: exporterOf(OTLPMetricExporter, 'metrics'),
      exportIntervalMillis: EXPORT_MS,
    }),
  ],
});
const loggerProvider = new LoggerProvider({
  resource,
  processors: [
    new BatchLogRecordProcessor({ exporter: exporterOf(OTLPLogExporter, 'logs'), scheduledDelayMillis: EXPORT_MS }),
  ],
});
tracerProvider.register();
registerInstrumentations({
  meterProvider,
  instrumentations: [
    new HttpInstrumentation({ ignoreOutgoingRequestHook: ({ path }) => path?.startsWith('/v1/') === true }),
  ],
});

function gauge(name: string, unit: string, read: () => number): void {
  meterProvider
    .getMeter('shop')
    .createObservableGauge(name, { unit })
    .addCallback((result) => result.observe(read()));
}

let before = { cpu: process.cpuUsage(), at: performance.now() };
gauge('process.cpu.utilization', '1', () => {
  const { user, system } = process.cpuUsage(before.cpu);
  const share = (user + system) / 1000 / (performance.now() - before.at);
  before = { cpu: process.cpuUsage(), at: performance.now() };
  return share;
});
gauge('process.memory.usage', 'By', () => process.memoryUsage.rss());
gauge('v8js.memory.heap.used', 'By', () => process.memoryUsage().heapUsed);
const loopDelay = monitorEventLoopDelay({ resolution: 50 });
loopDelay.enable();
gauge('nodejs.eventloop.delay.max', 's', () => {
  const seconds = loopDelay.max / 1e9;
  loopDelay.reset();
  return seconds;
});

export const tracer = trace.getTracer('shop');

export function log(level: 'INFO' | 'WARN' | 'ERROR' | 'FATAL', body: string): void {
  loggerProvider.getLogger('shop').emit({ severityText: level, severityNumber: SeverityNumber[level], body });
}

/** The stack trace as it would read in a container, without this machine's folders. */
export function stackOf(error: Error): string {
  return String(error.stack).replaceAll(import.meta.dirname, '/app');
}

/** Sends what is still waiting. */
export async function stopTelemetry(): Promise<void> {
  await Promise.allSettled([tracerProvider, meterProvider, loggerProvider].map((provider) => provider.shutdown()));
}

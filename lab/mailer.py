"""The queue's consumer. It sends a receipt for each order, and links its span to the one that queued the message.

Each line on standard input sets how many seconds the mail server takes.
"""

import json
import logging
import random
import sys
import threading
import time

import redis
from opentelemetry import metrics, propagate, trace
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk._logs import LoggerProvider, LoggingHandler
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

QUEUE = "receipts"
MESSAGING = {"messaging.system": "redis", "messaging.destination.name": QUEUE}

store = redis.Redis(host="127.0.0.1", port=int(sys.argv[1]))
mail_seconds = float(sys.argv[2])


def follow_supervisor() -> None:
    global mail_seconds
    for line in sys.stdin:
        mail_seconds = float(line)


def observe_depth(_options: metrics.CallbackOptions) -> list[metrics.Observation]:
    try:
        return [metrics.Observation(store.llen(QUEUE), MESSAGING)]
    except redis.RedisError:
        return []


def hide_folder(record: logging.LogRecord) -> bool:
    record.pathname = "/app/mailer.py"
    return True


traces = TracerProvider()
traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
tracer = traces.get_tracer("mailer")
meters = MeterProvider([PeriodicExportingMetricReader(OTLPMetricExporter())])
meters.get_meter("mailer").create_observable_gauge("queue.depth", [observe_depth], "{message}")
logs = LoggerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
log = logging.getLogger("mailer")
log.setLevel(logging.INFO)
log.addFilter(hide_folder)
log.addHandler(LoggingHandler(logger_provider=logs))


def send_receipt(message: dict) -> None:
    producer = trace.get_current_span(propagate.extract(message)).get_span_context()
    with tracer.start_as_current_span(
        f"process {QUEUE}",
        kind=trace.SpanKind.CONSUMER,
        links=[trace.Link(producer)],
        attributes={**MESSAGING, "messaging.operation.type": "process"},
    ):
        time.sleep(mail_seconds * random.uniform(0.7, 1.3))
        log.info("sent the receipt for order %s", message["order"])


threading.Thread(target=follow_supervisor, daemon=True).start()
print("ready", flush=True)
while True:
    try:
        if taken := store.blpop([QUEUE], timeout=2):
            send_receipt(json.loads(taken[1]))
    except redis.RedisError as error:
        log.warning("cannot read the queue: %s", error)
        time.sleep(2)

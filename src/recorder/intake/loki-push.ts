/** Loki's push requests, as JSON or protobuf, put in the shape that the importer reads. */
import protobuf from 'protobufjs';
import { InputError } from '../../common/input-error.js';
import { otlpNumber } from '../../ingest/formats/otlp-common.js';
import { parseSeries } from '../../ingest/formats/prometheus-series.js';
import { type Json, objectOf, objectsOf, parseJson } from '../../ingest/json.js';
import { quoted } from '../../ingest/quoted.js';
import { checkedText, parseProtobuf } from './complexity.js';

export const PUSH_REQUEST = protobuf
  .parse(`syntax = "proto3";
message PushRequest { repeated Stream streams = 1; }
message Stream { string labels = 1; repeated Entry entries = 2; }
message Entry { Timestamp timestamp = 1; string line = 2; repeated Pair metadata = 3; }
message Timestamp { int64 seconds = 1; int32 nanos = 2; }
message Pair { string name = 1; string value = 2; }`)
  .root.lookupType('PushRequest');

interface Entry {
  timestamp: { seconds: unknown; nanos: number } | null;
  line: string;
  metadata: { name: string; value: string }[];
}

function entryOf({ timestamp, line, metadata }: Entry): unknown[] {
  const time = timestamp && `${otlpNumber(timestamp.seconds)}${String(timestamp.nanos).padStart(9, '0')}`;
  if (metadata.length === 0) return [time, line];
  return [time, line, Object.fromEntries(metadata.map(({ name, value }) => [name, value]))];
}

function streamsInProtobuf(bytes: Buffer): Json[] {
  const { streams } = parseProtobuf<{ streams: { labels: string; entries: Entry[] }[] }>(bytes, PUSH_REQUEST);
  if (bytes.length > 0 && streams.length === 0) throw new InputError("it is not a request of Loki's push API");
  return streams.map(({ labels, entries }) => {
    const stream = parseSeries(labels);
    if (!stream) throw new InputError(`the labels ${quoted(labels)} are not written as {name="value"}`);
    delete stream.__name__;
    return { stream, values: entries.map(entryOf) };
  });
}

export function lokiStreams(bytes: Buffer, isProtobuf: boolean): Json[] {
  if (isProtobuf) return streamsInProtobuf(bytes);
  const { streams } = objectOf(parseJson(checkedText(bytes)));
  if (!Array.isArray(streams) || !objectsOf(streams).every(({ values }) => Array.isArray(values)))
    throw new InputError('it is not JSON with a list called streams, each of which has a list called values');
  return streams;
}

/** Parses OTLP from protobuf into the shape of its JSON, so that one decoder reads both. */
import protobuf from 'protobufjs';
import { InputError } from '../../common/input-error.js';
import type { Json } from '../json.js';
import { checkDocumentSize } from '../text.js';

export type OtlpSignal = 'traces' | 'metrics' | 'logs';

/**
 * The fields of OTLP that are read here. A decoder skips the others. In this edition a zero that was sent stays a zero
 * without `oneof`, for which the library deletes every other choice each time that it sets one.
 */
const SCHEMA = `edition = "2023";
message AnyValue {
  string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
  Values array_value = 5; Pairs kvlist_value = 6; bytes bytes_value = 7;
}
message Values { repeated AnyValue values = 1; }
message Pairs { repeated Pair values = 1; }
message Pair { string key = 1; AnyValue value = 2; }
message Resource { repeated Pair attributes = 1; }

message traces { repeated ResourceSpans resource_spans = 1; }
message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
message ScopeSpans { repeated Span spans = 2; }
message Span {
  bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5; int32 kind = 6;
  fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
  repeated Pair attributes = 9; repeated Event events = 11; repeated Link links = 13; Status status = 15;
}
message Link { bytes trace_id = 1; bytes span_id = 2; }
message Event { string name = 2; repeated Pair attributes = 3; }
message Status { string message = 2; int32 code = 3; }

message logs { repeated ResourceLogs resource_logs = 1; }
message ResourceLogs { Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
message ScopeLogs { repeated LogRecord log_records = 2; }
message LogRecord {
  fixed64 time_unix_nano = 1; int32 severity_number = 2; string severity_text = 3; AnyValue body = 5;
  repeated Pair attributes = 6; bytes trace_id = 9; bytes span_id = 10; fixed64 observed_time_unix_nano = 11;
  string event_name = 12;
}

message metrics { repeated ResourceMetrics resource_metrics = 1; }
message ResourceMetrics { Resource resource = 1; repeated ScopeMetrics scope_metrics = 2; }
message ScopeMetrics { repeated Metric metrics = 2; }
message Metric {
  string name = 1; string unit = 3;
  Sum gauge = 5; Sum sum = 7; Histogram histogram = 9; Exponential exponential_histogram = 10; Summary summary = 11;
}
message Sum { repeated NumberPoint data_points = 1; int32 aggregation_temporality = 2; bool is_monotonic = 3; }
message NumberPoint {
  fixed64 start_time_unix_nano = 2; fixed64 time_unix_nano = 3;
  double as_double = 4; sfixed64 as_int = 6;
  repeated Pair attributes = 7; uint32 flags = 8;
}
message Histogram { repeated HistogramPoint data_points = 1; int32 aggregation_temporality = 2; }
message HistogramPoint {
  fixed64 start_time_unix_nano = 2; fixed64 time_unix_nano = 3; fixed64 count = 4;
  repeated fixed64 bucket_counts = 6; repeated double explicit_bounds = 7; repeated Pair attributes = 9; uint32 flags = 10;
}
message Exponential { repeated ExponentialPoint data_points = 1; int32 aggregation_temporality = 2; }
message ExponentialPoint {
  repeated Pair attributes = 1; fixed64 start_time_unix_nano = 2; fixed64 time_unix_nano = 3; fixed64 count = 4;
  sint32 scale = 6; fixed64 zero_count = 7; Buckets positive = 8; Buckets negative = 9; uint32 flags = 10;
}
message Buckets { sint32 offset = 1; repeated uint64 bucket_counts = 2; }
message Summary { repeated SummaryPoint data_points = 1; }
message SummaryPoint {
  fixed64 start_time_unix_nano = 2; fixed64 time_unix_nano = 3; fixed64 count = 4;
  repeated Quantile quantile_values = 6; repeated Pair attributes = 7; uint32 flags = 8;
}
message Quantile { double quantile = 1; double value = 2; }`;

const { root } = protobuf.parse(SCHEMA);
// Without their defaults, decoded messages lack what was not sent, as JSON does, and need no copying into objects.
for (const type of root.nestedArray as protobuf.Type[]) {
  for (const { name } of type.fieldsArray) Object.assign(type.ctor.prototype, { [name]: undefined });
}

export function otlpRequestType(signal: OtlpSignal): protobuf.Type {
  return root.lookupType(signal);
}

/** A request in the shape of OTLP's JSON, for `decodeOtlp`, except that 64-bit integers come in two halves. */
export function parseOtlpProtobuf(bytes: Uint8Array, signal: OtlpSignal): Json {
  try {
    return otlpRequestType(signal).decode(bytes) as unknown as Json;
  } catch (cause) {
    throw new InputError(`its OTLP protobuf is damaged or cut off (${(cause as Error).message})`, { cause });
  }
}

const tag = (field: number, wireType: number): number => field * 8 + wireType;
/** The fields that lead from a request to a resource, a scope and an item. They are the same in every signal. */
const PATH_TO_ITEM = [tag(1, 2), tag(2, 2), tag(2, 2)];
/** Each of these is in one signal's items only: a span's start, a log record's times or level, a sum's data. */
const TELLING_TAGS = new Map<number, OtlpSignal>([
  [tag(7, 1), 'traces'],
  [tag(1, 1), 'logs'],
  [tag(2, 0), 'logs'],
  [tag(11, 1), 'logs'],
  [tag(7, 2), 'metrics'],
]);

function signalWithin(reader: protobuf.Reader, end: number, depth: number): OtlpSignal | undefined {
  while (reader.pos < end) {
    const found = reader.uint32();
    const signal = depth === PATH_TO_ITEM.length ? TELLING_TAGS.get(found) : undefined;
    if (signal) return signal;
    if (found !== PATH_TO_ITEM[depth]) {
      reader.skipType(found & 7);
      continue;
    }
    const length = reader.uint32();
    const inner = signalWithin(reader, reader.pos + length, depth + 1);
    if (inner) return inner;
  }
  return depth === PATH_TO_ITEM.length ? 'metrics' : undefined;
}

/** The signal of a request, which a file does not state, from its first item. Undefined if it is not OTLP. */
export function signalOf(request: Uint8Array): OtlpSignal | undefined {
  try {
    return signalWithin(protobuf.Reader.create(request), request.length, 0);
  } catch {
    return undefined;
  }
}

/** The requests in a file: one, or many that each follow their length, as the collector's file exporter writes. */
export async function* otlpMessages(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let size = 0;
  let wanted = 4;
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    checkDocumentSize(size);
    if (size < wanted) continue;
    let rest = Buffer.concat(held);
    for (; ; rest = rest.subarray(wanted)) {
      if (rest[0] === PATH_TO_ITEM[0]) wanted = Number.POSITIVE_INFINITY;
      else wanted = rest.length < 4 ? 4 : 4 + rest.readUInt32BE();
      if (rest.length < wanted) break;
      yield rest.subarray(4, wanted);
    }
    held = [rest];
    size = rest.length;
  }
  if (wanted === Number.POSITIVE_INFINITY) yield Buffer.concat(held);
  else if (size > 0) throw new InputError('its last OTLP request is cut off');
}

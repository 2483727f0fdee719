import { Feed, type SeriesDescription, type SpanEvent } from '../../ingest/feed.js';
import type { LogEvent } from '../../ingest/logs/event.js';
import type { AddSample } from '../../ingest/sink.js';

/** An import can stop and ask for a service's name. A sender cannot be asked, so its rows are kept under a stand-in. */
export class LiveFeed extends Feed {
  /** OpenTelemetry's own name for it. */
  standIn = 'unknown_service';

  override log(event: LogEvent): void {
    event.guess ??= this.standIn;
    super.log(event);
  }

  override span(span: SpanEvent): void {
    span.guess ??= this.standIn;
    super.span(span);
  }

  override series(description: SeriesDescription): AddSample {
    description.guess ??= this.standIn;
    return super.series(description);
  }
}

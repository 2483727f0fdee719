/** The workspace said no. `code` is Slack's error string; `details` go in `response_metadata.messages`. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    readonly details: string[] = [],
  ) {
    super(details.length > 0 ? details.join(' ') : code);
  }
}

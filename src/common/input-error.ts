/**
 * Something wrong with what a person gave us, as opposed to a bug of ours.
 * Its message is shown as it is, with no stack: one sentence that names the file or value and the cause.
 */
export class InputError extends Error {
  override name = 'InputError';
}

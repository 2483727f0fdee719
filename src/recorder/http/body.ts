/** Reads a request's body within the limits, for HTTP and gRPC alike. */
import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { Payload } from '../payload.js';
import type { Recorder } from '../recorder.js';
import { Refusal } from '../refusal.js';

/** Stops keeping the body as soon as `count` throws. The rest is read and dropped, so that the sender hears why. */
function readBody(request: Readable, count: (bytes: number) => void): Promise<Payload['body']> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const onData = (chunk: Buffer): void => {
      try {
        count(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        request.off('data', onData).off('end', onEnd);
        chunks.length = 0;
        reject(error);
      }
    };
    const onEnd = (): void => {
      // The request outlives its body.
      const body = Buffer.concat(chunks.splice(0));
      // A small Buffer shares its memory with others.
      resolve(body.length === body.buffer.byteLength ? body : new Uint8Array(body));
    };
    const onCut = (): void => reject(new Refusal('invalid', 'The request was cut off.'));
    request.on('data', onData).on('end', onEnd).on('error', onCut).on('aborted', onCut);
  });
}

/** The body has its room in `queue` until `use` has finished. A sender that is not known yet is given none. */
export async function withBody(
  request: Readable & { headers: IncomingHttpHeaders },
  maxBytes: number,
  queue: Pick<Recorder, 'reserve' | 'release'> | null,
  use: (body: Payload['body']) => Promise<void>,
): Promise<void> {
  const checkSize = (bytes: number): void => {
    if (bytes > maxBytes) throw new Refusal('size', `A body may be ${maxBytes} bytes at most. Send smaller batches.`);
  };
  checkSize(Number(request.headers['content-length']));
  let held = 0;
  try {
    const body = await readBody(request, (bytes) => {
      checkSize(held + bytes);
      queue?.reserve(bytes);
      held += bytes;
    });
    await use(body);
  } finally {
    queue?.release(held);
  }
}

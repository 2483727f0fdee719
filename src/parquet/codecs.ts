/** What unpacks a page. */
import { brotliDecompressSync } from 'node:zlib';
import { compressors as inJavaScript } from 'hyparquet-compressors';

/** Recordings are Brotli, which Node unpacks several times as fast as the library. */
export const compressors: typeof inJavaScript = {
  ...inJavaScript,
  BROTLI: (page, length) => {
    const unpacked = brotliDecompressSync(page, { chunkSize: 2 ** 18, maxOutputLength: Math.max(1, length) });
    // A copy, since the library takes a page to start its buffer.
    return new Uint8Array(unpacked);
  },
};

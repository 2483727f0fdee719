/**
 * Importing this keeps a test file out of `npm run test:quick`. It is for a file whose other imports do not show that
 * it is slow: the product starts the thread, process or server for it, or it computes for more than a few seconds.
 */
export {};

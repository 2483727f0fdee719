// Parses each body as OTLP and keeps nothing: the least that any receiver must do.
import { createServer } from 'node:http';
import { otlpRequestType } from '../../dist/ingest/formats/otlp-protobuf.js';

const server = createServer((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const body = Buffer.concat(chunks);
    if (request.headers['content-type'] === 'application/json') JSON.parse(body.toString());
    else otlpRequestType(request.url.slice('/v1/'.length)).decode(body);
    response.end();
  });
});
server.listen(Number(process.argv[2]), '127.0.0.1', () => console.log('Listening'));

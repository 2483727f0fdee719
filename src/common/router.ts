/** Picks a request's handler by its path, for every HTTP server that faultline runs. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { match } from 'path-to-regexp';

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** The path's `:name` parts, as they were sent. */
  params: Record<string, string>;
  query: URLSearchParams;
}

/**
 * By path, such as `/files/:id{/*rest}`, after `GET ` for one that can only be read. The first that matches is taken,
 * and a final slash is allowed.
 */
export type RouteTable = Record<string, (exchange: Exchange) => unknown>;

/** Returns false, having done nothing, for a path that it has no route for. */
export type Router = (request: IncomingMessage, response: ServerResponse) => boolean;

export function router(table: RouteTable): Router {
  const routes = Object.entries(table).map(([path, handle]) => ({
    isReadOnly: path.startsWith('GET '),
    matches: match<Exchange['params']>(path.replace(/^GET /, ''), { decode: false, sensitive: true }),
    handle,
  }));
  return (request, response) => {
    const [path, search] = (request.url ?? '').split(/\?(.*)/s);
    const isRead = request.method === 'GET' || request.method === 'HEAD';
    return routes.some(({ isReadOnly, matches, handle }) => {
      const found = (isRead || !isReadOnly) && matches(path);
      if (found) handle({ request, response, params: found.params, query: new URLSearchParams(search) });
      return found;
    });
  };
}

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

interface Issue {
  key: string;
  fields: { summary: string; description: string; labels: string[]; resolutiondate?: string };
  comments: { body: string }[];
}

/** As much of Jira as tickets use, on loopback. */
export async function startJira() {
  const issues: Issue[] = [];
  /** `loseReply` carries out the next POST and drops the connection. `refuse` answers every call with 401. */
  const faults = { loseReply: false, refuse: false };

  function answer(method: string, { pathname, searchParams }: URL, body: any): [number, object?] {
    const [, key, comment] = /^\/rest\/api\/2\/issue\/([\w-]+)(\/comment)?$/.exec(pathname) ?? [];
    const issue = issues.find((each) => each.key === key);
    if (/^\/rest\/api\/2\/search(\/jql)?$/.test(pathname)) {
      const wanted = JSON.parse(`[${/labels in \((.+)\)/.exec(searchParams.get('jql')!)![1]}]`);
      return [200, { issues: issues.filter(({ fields }) => fields.labels.some((label) => wanted.includes(label))) }];
    }
    if (pathname === '/rest/api/2/myself') return [200, { displayName: 'faultline' }];
    if (pathname === '/rest/api/2/issue') {
      if (!/^.{1,255}$/.test(body.fields.summary)) return [400, { errors: { summary: 'The summary is not valid.' } }];
      issues.push({ key: `SHOP-${issues.length + 1}`, fields: body.fields, comments: [] });
      return [201, { key: issues.at(-1)!.key }];
    }
    if (!issue) return [404, { errorMessages: ['No such issue.'] }];
    if (comment && method === 'GET') return [200, { comments: issue.comments }];
    if (comment) issue.comments.push(body);
    else issue.fields.labels.push(...body.update.labels.map(({ add }: any) => add));
    return comment ? [201, {}] : [204];
  }

  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || '{}');
    const isKnown = !faults.refuse && request.headers.authorization === 'Bearer test-token';
    if (!isKnown && !faults.refuse && request.url!.includes('/search')) {
      // Anonymous users may search, so a wrong token shows only in a header.
      const headers = { 'content-type': 'application/json', 'x-seraph-loginreason': 'AUTHENTICATED_FAILED' };
      return void response.writeHead(200, headers).end('{"issues": []}');
    }
    const [status, result] = isKnown
      ? answer(request.method!, new URL(request.url!, url), body)
      : [401, { errorMessages: ['Sign in.'] }];
    if (faults.loseReply && request.method === 'POST') {
      faults.loseReply = false;
      response.destroy();
    } else response.writeHead(status, { 'content-type': 'application/json' }).end(result && JSON.stringify(result));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const settings = { url, project: 'SHOP', issueType: 'Bug', token: 'test-token' };
  return { issues, faults, settings, close: () => server.close().closeAllConnections() };
}

import { InputError } from '../../common/input-error.js';
import type { JiraSettings } from '../settings.js';

export interface Issue {
  key: string;
  labels: string[];
  resolvedAt: number | null;
}

interface SearchResult {
  issues: { key: string; fields: { labels: string[]; resolutiondate: string | null } }[];
}

const TIMEOUT_MS = 15_000;
export const MAX_LABELS_PER_SEARCH = 50;

/** Jira Cloud gives the first header, and Data Center the second. */
function isAnonymous(headers: Headers): boolean {
  return /FAILED|DENIED/.test(headers.get('x-seraph-loginreason') ?? '') || headers.get('x-ausername') === 'anonymous';
}

/** The few calls of Jira's REST API, version 2, that tickets need. None is retried here. */
export class Jira {
  constructor(private readonly settings: JiraSettings) {}

  linkTo(issue: string): string {
    return `${this.settings.url.replace(/\/$/, '')}/browse/${encodeURIComponent(issue)}`;
  }

  /** Unlike a search, this cannot be answered for an anonymous user. */
  async signedInAs(): Promise<string> {
    const { displayName, name } = await this.call<{ displayName?: string; name?: string }>('GET', 'myself');
    return displayName ?? name ?? 'an unnamed user';
  }

  async withLabels(labels: string[]): Promise<Issue[]> {
    const { project, email } = this.settings;
    const query = new URLSearchParams({
      jql: `project = "${project}" AND labels in (${labels.slice(0, MAX_LABELS_PER_SEARCH).map((label) => `"${label}"`)})`,
      fields: 'labels,resolutiondate',
      maxResults: '100',
    });
    // Jira Cloud has retired the plain search, and Data Center has no other.
    const { issues } = await this.call<SearchResult>('GET', `search${email ? '/jql' : ''}?${query}`);
    return issues.map(({ key, fields: { labels, resolutiondate } }) => ({
      key,
      labels,
      resolvedAt: resolutiondate ? Date.parse(resolutiondate) : null,
    }));
  }

  async create(summary: string, description: string, labels: string[]): Promise<string> {
    const { project, issueType } = this.settings;
    const fields = { project: { key: project }, issuetype: { name: issueType }, summary, description, labels };
    return (await this.call<{ key: string }>('POST', 'issue', { fields })).key;
  }

  async addLabels(issue: string, labels: string[]): Promise<void> {
    await this.call('PUT', `issue/${encodeURIComponent(issue)}`, {
      update: { labels: labels.map((add) => ({ add })) },
    });
  }

  async comment(issue: string, body: string): Promise<void> {
    await this.call('POST', `issue/${encodeURIComponent(issue)}/comment`, { body });
  }

  async latestComments(issue: string): Promise<string[]> {
    const path = `issue/${encodeURIComponent(issue)}/comment?orderBy=-created&maxResults=100`;
    return (await this.call<{ comments: { body: string }[] }>('GET', path)).comments.map(({ body }) => body);
  }

  private async call<Result>(method: string, path: string, body?: object): Promise<Result> {
    const { url, email, token } = this.settings;
    const credentials = email ? Buffer.from(`${email}:${token}`).toString('base64') : token;
    const response = await fetch(`${url.replace(/\/$/, '')}/rest/api/2/${path}`, {
      method,
      headers: {
        authorization: `${email ? 'Basic' : 'Bearer'} ${credentials}`,
        accept: 'application/json',
        'content-type': 'application/json',
      },
      body: body && JSON.stringify(body),
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error) => {
      throw new InputError(`Jira did not answer (${error.cause?.message ?? error.message}).`);
    });
    const text = await response.text();
    // With a wrong token, a search succeeds as an anonymous user and finds nothing, as if no ticket had been filed.
    if (response.ok && isAnonymous(response.headers)) {
      throw new InputError('Jira did not accept the token, and answered as if nobody had signed in.');
    }
    const isJson = response.headers.get('content-type')?.includes('json');
    if (response.status === 204) return undefined as Result;
    if (response.ok && isJson) return JSON.parse(text);
    const { errorMessages = [], errors = {} } = isJson ? JSON.parse(text) : {};
    const reasons = [...errorMessages, ...Object.values(errors)]
      .join(' ')
      .replaceAll(token, '[secret]')
      .replaceAll(credentials, '[secret]')
      .slice(0, 300);
    throw new InputError(
      `Jira answered ${response.status}${response.ok ? ', but not with JSON' : ''}. ${reasons}`.trim(),
    );
  }
}

/** The servers and files that the settings file names. Each is asked one cheap question that changes nothing. */
import { access, constants } from 'node:fs/promises';
import type { Config } from '../../common/config.js';
import type { JiraSettings } from '../../exceptions/settings.js';
import { Jira } from '../../exceptions/tickets/jira.js';
import { listOf, objectOf } from '../../ingest/json.js';
import { Client } from '../../ingest/servers/client.js';
import { surveyJaeger } from '../../ingest/servers/jaeger.js';
import type { TelemetryServer } from '../../ingest/servers/settings.js';
import { SECTIONS } from '../sections.js';
import { attempt, type Finding, ok, PATIENCE_MS, warning } from './finding.js';
import { checkRecorder } from './recorder.js';

const LISTS = {
  prometheus: { path: '/api/v1/label/__name__/values', of: 'metrics' },
  loki: { path: '/loki/api/v1/labels', of: 'labels' },
};

async function contentsOf(source: TelemetryServer): Promise<[count: number, of: string]> {
  const client = new Client({ ...source, timeout: Math.min(source.timeout, PATIENCE_MS) });
  if ('index' in source) {
    const { hits } = await client.ask(`/${encodeURIComponent(source.index)}/_search`, {
      query: { size: 0, ignore_unavailable: 'true' },
    });
    return [Number(objectOf(objectOf(hits).total).value), `documents in ${source.index}`];
  }
  if (source.type === 'jaeger') return [(await surveyJaeger(client)).services.length, 'services'];
  if (source.type === 'tempo')
    return [listOf((await client.ask('/api/search/tag/service.name/values')).tagValues).length, 'services'];
  const { path, of } = LISTS[source.type];
  const { data } = await client.ask(path);
  return [Array.isArray(data) ? data.length : 0, of];
}

function checkSource(source: TelemetryServer, index: number): Promise<Finding[]> {
  const name = source.name ?? source.type;
  const setting = `source ${index + 1} under "capture" in the settings file`;
  return attempt(name, `Start the server, or correct the url and credentials of ${setting}.`, async () => {
    const [count, of] = await contentsOf(source).catch((error: Error) => {
      throw new Error(`${source.url}: ${error.message}.`);
    });
    if (count > 0) return ok(name, `${source.url} has ${count} ${of}.`);
    return warning(name, `${source.url} answers, but has no ${of}.`, `Check that ${setting} is the right server.`);
  });
}

function checkJira(jira: JiraSettings): Promise<Finding[]> {
  return attempt(
    'Jira',
    'Correct url, project, email and token under exceptions.jira in the settings file.',
    async () => {
      const client = new Jira(jira);
      const user = await client.signedInAs();
      await client.withLabels(['faultline']);
      return ok('Jira', `${user} can search ${jira.project}. No ticket was filed, so that permission is unchecked.`);
    },
  );
}

function checkSymbols(path: string): Promise<Finding[]> {
  return attempt('symbols', 'Correct exceptions.symbols in the settings file.', async () => {
    await access(path, constants.R_OK);
    return ok('symbols', `${path} can be read.`);
  });
}

export async function checkSources(config: Config, dataDir: string): Promise<Finding[]> {
  const { sources } = config.section('capture', SECTIONS.capture);
  const { jira, symbols } = config.section('exceptions', SECTIONS.exceptions);
  const findings = await Promise.all([
    ...sources.map(checkSource),
    ...(jira ? [checkJira(jira)] : []),
    ...symbols.map(checkSymbols),
    checkRecorder(config.section('recorder', SECTIONS.recorder), config.section('import', SECTIONS.import), dataDir),
  ]);
  return findings.flat();
}

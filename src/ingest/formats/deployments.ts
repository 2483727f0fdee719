/** Deployments, from a table's rows, plain JSON and GitHub's payloads. */

import { isProduction } from '../../engine/resource.js';
import { type Feed, unreadTimeIn } from '../feed.js';
import { FIELD_NAMES, FieldPicker, names, ORIGIN_NAMES } from '../fields.js';
import { type Json, objectOf, textOf } from '../json.js';
import { originOf } from '../services.js';

export const DEPLOYMENT_TIME_NAMES = names('deployedat deploytime deployed releasedat startedat finishedat');
export const VERSION_NAMES = names(
  'version newversion toversion release tag imagetag image revision sha gitsha commit commitsha build',
);
export const AUTHOR_NAMES = names('author deployedby deployer actor authorname authorlogin creatorlogin user by who');

const picker = new FieldPicker({
  time: [...DEPLOYMENT_TIME_NAMES.slice(0, 4), ...FIELD_NAMES.time, ...DEPLOYMENT_TIME_NAMES.slice(4)],
  ...ORIGIN_NAMES,
  guess: [...FIELD_NAMES.guess, ...names('component project repo repository repositoryname name')],
  version: VERSION_NAMES,
  author: AUTHOR_NAMES,
  url: names('url link htmlurl'),
});

export function decodeDeploymentRecord(record: Json, feed: Feed): void {
  const fields = picker.pick(record);
  const version = textOf(fields.version)?.trim();
  const time = feed.times.read(fields.time);
  const problem = fields.time === undefined && feed.options.isFile ? unreadTimeIn({ attributes: record }) : undefined;
  if (problem) feed.skip(problem);
  else if (!version) feed.skip('deployment with no version');
  else if (fields.time !== undefined && Number.isNaN(time)) feed.skip('unreadable time');
  else feed.deployment({ ...originOf(fields), time, version, author: textOf(fields.author), url: textOf(fields.url) });
}

/** A `deployment` or `deployment_status` webhook, or a deployment from GitHub's REST API. */
export function isGithubDeployment(payload: Json): boolean {
  const deployment = objectOf(payload.deployment ?? payload);
  return (
    'sha' in deployment && 'created_at' in deployment && ('repository_url' in deployment || 'repository' in payload)
  );
}

/** The end of a sentence about a deployment of GitHub's that did not change production. */
export function whyNoDeploy(payload: Json): string | undefined {
  const {
    environment,
    production_environment: isLive,
    transient_environment: isTransient,
  } = objectOf(payload.deployment ?? payload);
  if (['failure', 'error'].includes(String(objectOf(payload.deployment_status).state))) return 'failed';
  // Many senders leave `production_environment` false even for production.
  const isElsewhere = isLive !== true && (isTransient === true || !isProduction(textOf(environment) ?? null));
  return isElsewhere ? 'is not to production' : undefined;
}

/** Every event of one deployment gives the same row, dated when it was created: its effects can start from then. */
export function decodeGithubDeployment(payload: Json, feed: Feed): void {
  const deployment = objectOf(payload.deployment ?? payload);
  const reason = whyNoDeploy(payload);
  if (reason) return void feed.skip(`deployment that ${reason}`);
  const repository = objectOf(payload.repository);
  const sha = textOf(deployment.sha) ?? 'unknown';
  feed.deployment({
    service: textOf(objectOf(deployment.payload).service),
    guess: textOf(repository.name) ?? textOf(deployment.repository_url)?.split('/').at(-1),
    resource: originOf({ environment: deployment.environment }).resource,
    time: feed.times.read(deployment.created_at),
    version: sha,
    author: textOf(objectOf(deployment.creator).login),
    url: repository.html_url ? `${repository.html_url}/commit/${sha}` : textOf(deployment.url),
  });
}

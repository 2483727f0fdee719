/** `doctor`'s checks of the Slack app's tokens and scopes. */
import { pino } from 'pino';
import { refusalOf, slackClient } from '../../bot/slack-client.js';
import { readAppManifest } from '../app-manifest.js';
import type { Settings } from '../settings.js';
import { type Finding, ok, problem, warning } from './finding.js';

const APP_PAGE = "the app's page at api.slack.com/apps";
const BOT_TOKEN_FIX = `Set SLACK_BOT_TOKEN to the token under Install App, on ${APP_PAGE}. It starts with xoxb-.`;
const APP_TOKEN_FIX = `Set SLACK_APP_TOKEN to an app-level token with the scope connections:write, from Basic Information on ${APP_PAGE}. It starts with xapp-.`;
const SECRET_FIX = `Set SLACK_SIGNING_SECRET to the Signing Secret under Basic Information, on ${APP_PAGE}.`;

const silent = pino({ level: 'silent' });

function failure(check: string, error: unknown, fix: string): Finding {
  const refusal = refusalOf(error);
  if (refusal) return problem(check, `Slack refused it: ${refusal}.`, fix);
  const advice = 'Check that this machine can reach Slack, and SLACK_API_URL if it is set.';
  return problem(check, `Slack did not answer: ${(error as Error).message}.`, advice);
}

async function checkScopes(granted: string[] | undefined): Promise<Finding> {
  const wanted = (await readAppManifest()).oauth_config.scopes.bot;
  if (!granted) return warning('scopes', 'The server did not list them.', 'Compare them with slack-manifest.yaml.');
  const missing = wanted.filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return ok('scopes', `It has all ${wanted.length}.`);
  const fix = `Add them under OAuth & Permissions on ${APP_PAGE}, and reinstall the app.`;
  return problem('scopes', `Missing: ${missing.join(', ')}.`, fix);
}

async function checkBotToken({ botToken, slackApiUrl: apiUrl }: Settings): Promise<Finding[]> {
  if (!botToken) return [problem('bot token', 'It is not set, although other SLACK_ settings are.', BOT_TOKEN_FIX)];
  if (/^(xapp|xoxp)-/.test(botToken)) return [problem('bot token', "It is an app's or a user's token.", BOT_TOKEN_FIX)];
  try {
    const { user, team, response_metadata } = await slackClient({ botToken, apiUrl }, silent).auth.test();
    return [ok('bot token', `It is @${user} in ${team}.`), await checkScopes(response_metadata?.scopes)];
  } catch (error) {
    return [failure('bot token', error, BOT_TOKEN_FIX)];
  }
}

async function checkEvents({ appToken, signingSecret, slackApiUrl: apiUrl }: Settings): Promise<Finding> {
  if (appToken) {
    // The address is not connected to, since a second socket would take events from a running bot.
    return slackClient({ botToken: appToken, apiUrl }, silent)
      .apps.connections.open()
      .then(
        () => ok('app token', 'Socket Mode works.'),
        (error) => failure('app token', error, APP_TOKEN_FIX),
      );
  }
  if (!signingSecret) {
    const fix = `${APP_TOKEN_FIX} For HTTP mode, set SLACK_SIGNING_SECRET instead.`;
    return problem('app token', 'It is not set, so no command can arrive.', fix);
  }
  return /^[\da-f]{32}$/.test(signingSecret)
    ? ok('signing secret', 'HTTP mode. It has the right form, but only a request from Slack can prove it.')
    : warning('signing secret', "Slack's are 32 hexadecimal digits, and this is not.", SECRET_FIX);
}

export async function checkSlack(settings: Settings): Promise<Finding[]> {
  const { botToken, appToken, signingSecret } = settings;
  if (!botToken && !appToken && !signingSecret) return [ok('Slack', 'No tokens, so serve opens the practice channel.')];
  return (await Promise.all([checkBotToken(settings), checkEvents(settings)])).flat();
}

/** The menu that a command shows when it is given no incident. */
import { InputError } from '../common/input-error.js';
import type { Entry } from '../incident/catalogue.js';
import { button, controls, MAX_MESSAGE, markdown, menu, menuRuns, smallPrint } from './blocks.js';
import type { Request } from './feature.js';

function isGuided({ manifest }: Entry): boolean {
  return Boolean(manifest.guide?.length);
}

/**
 * Privately offers the incidents that this channel can see. The choice arrives at `actions[actionId]` as
 * `HANDLE EXTRA`, and `findIncident` takes that handle.
 */
export async function offerIncidents(request: Request, question: string, actionId: string, extra = ''): Promise<void> {
  const { entries } = await request.bot.catalogue.list(request.place);
  if (entries.length === 0) throw new InputError('There are no incidents here yet.');
  const choiceOf = ({ handle, name, manifest: { title } }: Entry): { label: string; value: string } => ({
    label: title === name ? name : `${name}: ${title}`.slice(0, 70),
    value: `${handle} ${extra}`.trim(),
  });
  const guided = entries.find(isGuided);
  const [shown] = menuRuns(entries.map(choiceOf), MAX_MESSAGE - 1000);
  const start = guided ? [button('The guided incident', `${actionId}:guided`, choiceOf(guided).value, 'primary')] : [];
  const hidden = entries.length - shown.length;
  await request.tell({
    text: question,
    blocks: [
      markdown(question),
      controls(...start, menu('Choose an incident', actionId, shown)),
      ...(hidden > 0 ? [smallPrint(`${hidden} more do not fit. Find them with \`/faultline list WORD\`.`)] : []),
    ],
  });
}

/** Draws one view of an incident at a cursor. */
import { serviceNamed } from '../../incident/service-name.js';
import type { ViewName } from '../../render/view-names.js';
import { draw } from '../../replay/pictures.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import type { Picture } from '../../store/message.js';
import type { TaskContext } from '../task.js';

export interface ViewInput extends Moment {
  view: ViewName;
  neutral: boolean;
  /** For `evidence` and `waterfall`, in place of the best suspect. */
  service?: string;
  /** Another incident, which is what was meant if this one has no such service. */
  otherwise?: Moment & { name: string };
}

export interface ViewOutput {
  cursor: number;
  picture: Picture;
  isOtherwise?: boolean;
}

export async function run(input: ViewInput, { dataDir }: Pick<TaskContext, 'dataDir'>): Promise<ViewOutput> {
  const frame = await frameAt(dataDir, input);
  const { snapshot } = frame;
  if (
    input.otherwise &&
    !snapshot.ranking.some(({ service }) => service.toLowerCase() === input.service?.toLowerCase())
  ) {
    return { ...(await run({ ...input.otherwise, view: input.view, neutral: false }, { dataDir })), isOtherwise: true };
  }
  const service = input.service ? serviceNamed(input.service, snapshot) : undefined;
  return { cursor: snapshot.cursor, picture: await draw(dataDir, frame, input.view, { ...input, service }) };
}

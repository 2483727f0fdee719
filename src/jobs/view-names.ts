/** The bot may name a view, but only a task may draw one. */
export { VIEW_NAMES, type ViewName } from '../render/view-names.js';

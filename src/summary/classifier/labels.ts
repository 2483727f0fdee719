/** What the classifier can say of a message: a role in the postmortem, or that it takes an all-clear back. */
import { ROLES } from '../model.js';

/** A `setback` says that it is not over. */
export const LABELS = [...ROLES, 'setback'] as const;

export type Label = (typeof LABELS)[number];

/** How likely each label is, from 0 to 1. A message may deserve several. */
export type Scores = Record<Label, number>;

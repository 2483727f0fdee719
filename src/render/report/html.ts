/** Builds markup in which users' text stays text. */
import { splitQuoted } from '../../ranking/wording.js';

/** Markup that has been escaped. Only the `html` tag makes it. */
export class Html {
  constructor(readonly markup: string) {}
}

type Value = Html | string | number | false | null | undefined | Value[];

function markupOf(value: Value): string {
  if (value instanceof Html) return value.markup;
  if (Array.isArray(value)) return value.map(markupOf).join('');
  if (value === false || value === null || value === undefined) return '';
  return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template in which every value is escaped, unless it is `Html` already. */
export function html(strings: TemplateStringsArray, ...values: Value[]): Html {
  return new Html(String.raw({ raw: strings }, ...values.map(markupOf)));
}

export function withCode(text: string): Html {
  return html`${splitQuoted(text).map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part))}`;
}

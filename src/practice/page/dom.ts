/** The few helpers that the page uses in place of a framework. */

export type Child = Node | string | false | null | undefined;

type Attributes = Record<string, string | boolean | undefined>;

/** Builds an element. Strings become text nodes: nothing on this page is ever parsed as HTML. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

export function find<Found extends HTMLElement = HTMLElement>(selector: string, within: ParentNode = document): Found {
  return within.querySelector(selector) as Found;
}

/**
 * Makes `parent`'s children look like `wanted`, touching only what differs. A replay edits its message every
 * second or so, and replacing it would close an open menu and swallow a click.
 */
export function patchChildren(parent: Node, wanted: Node[]): void {
  const existing = [...parent.childNodes];
  for (const [index, node] of wanted.entries()) {
    if (index < existing.length) patch(existing[index], node);
    else parent.appendChild(node);
  }
  for (const extra of existing.slice(wanted.length)) extra.remove();
}

export function patch(node: ChildNode, wanted: Node): void {
  if (node.isEqualNode(wanted)) return;
  if (!(node instanceof Element && wanted instanceof Element) || node.tagName !== wanted.tagName) {
    node.replaceWith(wanted);
    return;
  }
  for (const { name } of [...node.attributes]) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const chosen = wanted instanceof HTMLSelectElement ? wanted.value : undefined;
  patchChildren(node, [...wanted.childNodes]);
  if (node instanceof HTMLSelectElement && chosen !== undefined) node.value = chosen;
}

const FOCUSABLE = 'button, select, a[href]';

/** What a control does, which stays the same when an edit moves it. */
function purposeOf(control: HTMLElement): string {
  const { action, do: deed, name } = control.dataset;
  return [action, deed, name, control.getAttribute('href')].join(' ');
}

/** After `change`, the keyboard is on the control that does the same or, if that is gone, the one that took its place. */
export function keepingFocus(container: HTMLElement, change: () => void): void {
  const controls = (): HTMLElement[] => [...container.querySelectorAll<HTMLElement>(FOCUSABLE)];
  const before = controls().map(purposeOf);
  const index = controls().indexOf(document.activeElement as HTMLElement);
  change();
  if (index < 0) return;
  const same = controls().find((control) => purposeOf(control) === before[index]);
  // Resume takes the place of Pause. A button that only slid along, such as the reveal, must not get the next Enter.
  const successor = controls()[index];
  const isNew = successor && !before.includes(purposeOf(successor));
  (same ?? (isNew ? successor : container)).focus({ preventScroll: true });
}

/** A list hangs from its newest end, so a change of height would move the buttons of a message that is in use. */
export function holdingStill(element: HTMLElement, change: () => void): void {
  const before = element.matches(':hover, :focus-within') && element.getBoundingClientRect();
  change();
  if (!before) return;
  element.style.minHeight = `${before.height}px`;
  element.closest('.scroller')?.scrollBy(0, element.getBoundingClientRect().top - before.top);
}

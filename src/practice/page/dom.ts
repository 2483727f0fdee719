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

/** Block Kit as DOM nodes. Controls carry data attributes, and one listener on the page acts on them. */
import type { Block, Button, Control, Image, Menu, Option, RichText } from '../model.js';
import { h } from './dom.js';
import { link, plainText, textObject } from './mrkdwn.js';

export function drawBlock(block: Block): HTMLElement {
  const attributes = { class: `block ${block.type}`, 'data-block': block.block_id };
  switch (block.type) {
    case 'header':
      return h('h3', attributes, plainText(block.text.text));
    case 'rich_text':
      return h('div', attributes, ...block.elements.map(({ elements }) => h('div', {}, ...elements.map(drawRichText))));
    case 'divider':
      return h('hr', attributes);
    case 'image':
      return h('figure', attributes, block.title && h('figcaption', {}, plainText(block.title.text)), drawImage(block));
    case 'actions':
      return h('div', attributes, ...block.elements.map(drawControl));
    case 'context':
      return h(
        'div',
        attributes,
        ...block.elements.map((each) => (each.type === 'image' ? drawImage(each) : h('span', {}, ...textObject(each)))),
      );
    case 'section': {
      const { text, fields, accessory } = block;
      const words = h(
        'div',
        { class: 'words' },
        text && h('div', {}, ...textObject(text)),
        fields && h('div', { class: 'fields' }, ...fields.map((field) => h('div', {}, ...textObject(field)))),
      );
      const extra = accessory && (accessory.type === 'image' ? drawImage(accessory) : drawControl(accessory));
      return h('div', attributes, words, extra);
    }
  }
}

function drawRichText({ text, style }: RichText): HTMLElement | string {
  return style?.code ? h('code', {}, text) : text;
}

export function drawPicture(src: string | undefined, alt: string): HTMLElement {
  return h('button', { class: 'picture', 'data-do': 'zoom', title: 'Enlarge' }, h('img', { src, alt }));
}

function drawImage({ slack_file: file, image_url: url, alt_text: alt }: Image): HTMLElement {
  const id = file?.id ?? /\/(F[0-9A-F]+)/.exec(file?.url ?? '')?.[1];
  return drawPicture(id ? `/practice/files/${id}` : url, alt);
}

function drawControl(control: Control): HTMLElement {
  return control.type === 'button' ? drawButton(control) : drawMenu(control);
}

function actionAttributes({ action_id, confirm }: Control): Record<string, string | undefined> {
  const question = confirm && plainText(`${confirm.title.text}\n\n${confirm.text.text}`);
  return { 'data-action': action_id, 'data-confirm': question };
}

function drawButton(button: Button): HTMLElement {
  const label = plainText(button.text.text);
  const look = { class: `control ${button.style ?? ''}` };
  if (button.url) return link(button.url, look, label);
  return h('button', { ...look, 'data-do': 'press', ...actionAttributes(button) }, label);
}

function drawMenu(menu: Menu): HTMLElement {
  const prompt = plainText(menu.placeholder?.text ?? (menu.type === 'overflow' ? 'More' : 'Choose'));
  const drawOption = ({ text, value }: Option): HTMLElement =>
    h('option', { value, selected: value === menu.initial_option?.value }, plainText(text.text));
  return h(
    'select',
    { class: 'control', 'aria-label': prompt, ...actionAttributes(menu) },
    h('option', { value: '', hidden: true }, prompt),
    ...(menu.options ?? []).map(drawOption),
    ...(menu.option_groups ?? []).map((group) =>
      h('optgroup', { label: plainText(group.label.text) }, ...group.options.map(drawOption)),
    ),
  );
}

/** Block Kit's limits, for the blocks and elements that the page can draw. Anything else is refused, by name. */
import { z } from 'zod';
import type { Block, Control, Image, Option, RichSection, RichText } from './model.js';
import { Refusal } from './refusal.js';

/** Slack documents no total, but refuses messages whose blocks hold about this much text. */
const MAX_TEXT = 13_000;

const words = (most: number): z.ZodString => z.string().min(1).max(most);

const plain = (most: number) =>
  z.strictObject({ type: z.literal('plain_text'), text: words(most), emoji: z.boolean().optional() });

const mrkdwn = (most: number) =>
  z.strictObject({ type: z.literal('mrkdwn'), text: words(most), verbatim: z.boolean().optional() });

const text = (most: number) => z.discriminatedUnion('type', [plain(most), mrkdwn(most)]);

const id = words(255).default('');
const style = z.enum(['primary', 'danger']).optional();
const option = z.strictObject({ text: text(75), value: words(75), description: text(75).optional() });
const options = (most: number) => z.array(option).min(1).max(most);

const control = {
  action_id: id,
  confirm: z
    .strictObject({ title: plain(100), text: text(300), confirm: plain(30), deny: plain(30), style })
    .optional(),
};

const controls = [
  z.strictObject({
    type: z.literal('button'),
    ...control,
    text: plain(75),
    value: words(2000).optional(),
    url: words(3000).optional(),
    accessibility_label: words(75).optional(),
    style,
  }),
  z
    .strictObject({
      type: z.literal('static_select'),
      ...control,
      placeholder: plain(150).optional(),
      options: options(100).optional(),
      option_groups: z
        .array(z.strictObject({ label: plain(75), options: options(100) }))
        .min(1)
        .max(100)
        .optional(),
      initial_option: option.optional(),
    })
    .refine((menu) => !menu.options !== !menu.option_groups, 'must have options or option_groups, not both'),
  z.strictObject({ type: z.literal('overflow'), ...control, options: options(5) }),
  z.strictObject({
    type: z.literal('radio_buttons'),
    ...control,
    options: options(10),
    initial_option: option.optional(),
  }),
] as const;

const image = z.strictObject({
  type: z.literal('image'),
  alt_text: words(2000),
  image_url: words(3000).optional(),
  slack_file: z.union([z.strictObject({ id: z.string() }), z.strictObject({ url: z.string() })]).optional(),
});

const richText = z.strictObject({
  type: z.literal('text'),
  text: z.string().min(1),
  style: z.strictObject({ code: z.boolean().optional() }).optional(),
});

const richSection = z.strictObject({ type: z.literal('rich_text_section'), elements: z.array(richText).min(1) });

const schema = z
  .array(
    z.discriminatedUnion('type', [
      z
        .strictObject({
          type: z.literal('section'),
          block_id: id,
          text: text(3000).optional(),
          fields: z.array(text(2000)).min(1).max(10).optional(),
          accessory: z.discriminatedUnion('type', [...controls, image]).optional(),
          expand: z.boolean().optional(),
        })
        .refine((section) => section.text ?? section.fields, 'must have text or fields'),
      z.strictObject({ type: z.literal('rich_text'), block_id: id, elements: z.array(richSection).min(1) }),
      z.strictObject({ type: z.literal('header'), block_id: id, text: plain(150) }),
      z.strictObject({
        type: z.literal('context'),
        block_id: id,
        elements: z
          .array(z.discriminatedUnion('type', [plain(3000), mrkdwn(3000), image]))
          .min(1)
          .max(10),
      }),
      z.strictObject({
        type: z.literal('actions'),
        block_id: id,
        elements: z.array(z.discriminatedUnion('type', controls)).min(1).max(25),
      }),
      z.strictObject({ type: z.literal('divider'), block_id: id }),
      image.extend({ block_id: id, title: plain(2000).optional() }),
    ]),
  )
  .max(50);

/** Checks blocks as Slack would, and gives each block and control the id that Slack would add. */
export function parseBlocks(input: unknown): Block[] {
  const parsed = schema.safeParse(input);
  if (!parsed.success) {
    const issues = parsed.error.issues.map((issue) => `${issue.message} at /blocks/${issue.path.join('/')}`);
    throw new Refusal('invalid_blocks', issues);
  }
  const blocks: Block[] = parsed.data;
  // Ids by position stay the same through an edit, so a press that crosses one still finds its button.
  for (const [index, block] of blocks.entries()) {
    block.block_id ||= `=${index}`;
    for (const [place, each] of controlsOf(block).entries()) each.action_id ||= `=${place}`;
  }
  const problems = [
    ...repeated(blocks.map((block) => block.block_id)).map((name) => `block_id ${name} is used twice`),
    ...blocks.flatMap((block) => controlProblems(controlsOf(block))),
    ...imagesOf(blocks)
      .filter((each) => !each.image_url === !each.slack_file)
      .map(() => 'an image must have image_url or slack_file, not both'),
  ];
  if (problems.length > 0) throw new Refusal('invalid_blocks', problems);
  if (textsOf(blocks).join('').length > MAX_TEXT) throw new Refusal('msg_blocks_too_long');
  return blocks;
}

function controlProblems(siblings: Control[]): string[] {
  const problems = repeated(siblings.map((each) => each.action_id)).map((name) => `action_id ${name} is used twice`);
  for (const menu of siblings) {
    if (menu.type === 'button') continue;
    const values = optionsOf(menu).map((each) => each.value);
    problems.push(...repeated(values).map((value) => `option ${value} is used twice`));
    if (menu.initial_option && !values.includes(menu.initial_option.value)) {
      problems.push(`initial_option of ${menu.action_id} is not among its options`);
    }
  }
  return problems;
}

function repeated(names: string[]): string[] {
  const seen = new Set<string>();
  return names.filter((name) => seen.size === seen.add(name).size);
}

function partsOf(block: Block): (Block | Control | Image | { type: 'plain_text' | 'mrkdwn' } | RichSection)[] {
  if (block.type === 'section') return block.accessory ? [block.accessory] : [];
  return 'elements' in block ? block.elements : [block];
}

export function controlsOf(block: Block): Control[] {
  return partsOf(block).filter((part) => 'action_id' in part);
}

function imagesOf(blocks: Block[]): Image[] {
  return blocks.flatMap(partsOf).filter((part) => part.type === 'image');
}

export function optionsOf(control: Control): Option[] {
  if (control.type === 'button') return [];
  return control.options ?? control.option_groups?.flatMap((group) => group.options) ?? [];
}

export function escapeText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** The markup that would show the same, as Slack gives it in the `text` of a person's message. */
function markupOf({ text, style }: RichText): string {
  const escaped = escapeText(text);
  return style?.code ? `\`${escaped}\`` : escaped;
}

/** Every piece of text that a reader could meet in some blocks, in order. */
export function textsOf(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  if ('type' in value && value.type === 'rich_text_section')
    return [(value as RichSection).elements.map(markupOf).join('')];
  return Object.entries(value).flatMap(([key, child]) =>
    typeof child === 'string' && (key === 'text' || key === 'alt_text') ? [child] : textsOf(child),
  );
}

export function shownFileIds(blocks: Block[] = []): string[] {
  return imagesOf(blocks).flatMap(({ slack_file: file }: Image) =>
    file ? [file.id ?? /\/(F[0-9A-F]+)(\/|$)/.exec(file.url ?? '')?.[1] ?? String(file.url)] : [],
  );
}

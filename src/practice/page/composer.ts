/** The box that people type in. */
import { find, h } from './dom.js';
import { act, state, upload } from './state.js';

interface Draft {
  text: string;
  files: File[];
}

/**
 * A message box, with hints for what can be typed and files waiting to be sent. A draft stays with the person and the
 * conversation that it was begun in, so that nothing meant for a private channel is one Enter away from a public one.
 */
export class Composer {
  readonly input: HTMLTextAreaElement;
  private readonly form: HTMLFormElement;
  private files: File[] = [];
  private readonly drafts = new Map<string, Draft>();
  private conversation = '';
  private offered: string[] = [];
  private highlighted = -1;

  /** Fills `pane`'s form, and takes files dropped anywhere on the pane. */
  constructor(
    private readonly pane: HTMLElement,
    private readonly inThread: boolean,
    private readonly watch: (sending: Promise<void>) => void,
  ) {
    this.form = find('form', pane);
    this.form.append(find<HTMLTemplateElement>('#composer').content.cloneNode(true));
    this.input = find('textarea', this.form);
    this.input.ariaLabel = inThread ? 'Reply' : 'Message';
    this.input.placeholder = inThread ? 'Reply, or @ to ask faultline' : 'Message, or / for commands';
    addEventListener('rendered', () => this.swapDraft());
    this.input.addEventListener('input', () => this.offerHints());
    this.input.addEventListener('keydown', (event) => this.onKey(event));
    this.input.addEventListener('blur', () => this.showHints([]));
    this.form.addEventListener('submit', (event) => {
      event.preventDefault();
      this.send();
    });
    const picker = find<HTMLInputElement>('input[type=file]', this.form);
    find('.attach', this.form).addEventListener('click', () => picker.click());
    picker.addEventListener('change', () => {
      this.attach(picker.files);
      picker.value = '';
    });
    pane.addEventListener('dragover', (event) => {
      event.preventDefault();
      pane.classList.add('dropping');
    });
    pane.addEventListener('dragleave', () => pane.classList.remove('dropping'));
    pane.addEventListener('drop', (event) => {
      event.preventDefault();
      pane.classList.remove('dropping');
      this.attach(event.dataTransfer?.files);
    });
  }

  private swapDraft(): void {
    const conversation = [state.me, state.channel, this.inThread ? state.thread : ''].join(' ');
    const previous = this.conversation;
    this.conversation = conversation;
    // What was typed before the page had loaded belongs to the first conversation.
    if (conversation === previous || !previous) return;
    this.drafts.set(previous, { text: this.input.value, files: this.files });
    const { text = '', files = [] } = this.drafts.get(conversation) ?? {};
    this.input.value = text;
    this.showFiles(files);
    this.showHints([]);
  }

  /** Puts a hint in the box, without its placeholders such as `[incident]` or `SERVICE`. */
  fill(hint: string): void {
    this.input.value = `${hint.replace(/\s+(\[|<|[A-Z]{2}).*/, '')} `;
    this.input.focus();
    this.showHints([]);
  }

  send(): void {
    const [text, files] = [this.input.value.trim(), this.files];
    if (!text && files.length === 0) return;
    this.input.value = '';
    this.showFiles([]);
    this.showHints([]);
    // The list is reversed, so 0 is its newest end.
    find('.scroller', this.pane).scrollTop = 0;
    this.watch(this.deliver(text, files));
  }

  private async deliver(text: string, files: File[]): Promise<void> {
    const place = { channel: state.channel, thread: this.inThread ? state.thread : undefined };
    const [sender, conversation] = [state.me, this.conversation];
    try {
      const fileIds = (await Promise.all(files.map(upload))).map((file) => file.id);
      await act({ kind: 'type', ...place, text, fileIds }, sender);
    } catch (error) {
      if (conversation === this.conversation) {
        this.input.value ||= text;
        this.showFiles([...files, ...this.files]);
      } else this.drafts.set(conversation, { text, files });
      throw error;
    }
  }

  private onKey(event: KeyboardEvent): void {
    const count = this.offered.length;
    if (event.isComposing) return;
    if (count > 0 && event.key === 'ArrowDown') this.highlight((this.highlighted + 1) % count);
    else if (count > 0 && event.key === 'ArrowUp') this.highlight((Math.max(0, this.highlighted) + count - 1) % count);
    else if (count > 0 && event.key === 'Escape') this.showHints([]);
    else if (count > 0 && event.key === 'Tab') this.fill(this.offered[Math.max(0, this.highlighted)]);
    else if (event.key === 'Enter' && this.highlighted >= 0) this.fill(this.offered[this.highlighted]);
    else if (event.key === 'Enter' && !event.shiftKey) this.send();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  private offerHints(): void {
    const typed = this.input.value.toLowerCase();
    const people = state.users.map((user) => ({ text: `@${user.name}`, description: user.real_name }));
    const usable = [...state.hints, ...people].filter(({ text }) => !(this.inThread && text.startsWith('/')));
    this.showHints(typed ? usable.filter(({ text }) => text.toLowerCase().startsWith(typed)) : []);
  }

  private showHints(hints: typeof state.hints): void {
    this.offered = hints.map((hint) => hint.text);
    this.highlighted = -1;
    const rows = hints.map(({ text, description }) => {
      const row = h('li', {}, h('code', {}, text), h('span', {}, description));
      // On mousedown, because the box loses focus, and the list with it, before a click would arrive.
      row.addEventListener('mousedown', (event) => {
        event.preventDefault();
        this.fill(text);
      });
      return row;
    });
    find('.hints', this.form).replaceChildren(...rows);
  }

  private highlight(index: number): void {
    this.highlighted = index;
    const rows = [...find('.hints', this.form).children];
    for (const [place, row] of rows.entries()) row.classList.toggle('highlighted', place === index);
    rows[index].scrollIntoView({ block: 'nearest' });
  }

  private attach(files: FileList | null | undefined): void {
    this.showFiles([...this.files, ...(files ?? [])]);
    if (this.files.length > 0) this.input.value ||= '@faultline ';
    this.input.focus();
  }

  private showFiles(files: File[]): void {
    this.files = files;
    const chips = files.map((file) => {
      const chip = h('button', { type: 'button', title: 'Remove' }, `${file.name} ✕`);
      chip.addEventListener('click', () => this.showFiles(this.files.filter((each) => each !== file)));
      return chip;
    });
    find('.attached', this.form).replaceChildren(...chips);
  }
}

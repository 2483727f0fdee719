/** Files that the app uploads. */
import { readContent } from './content.js';
import { USERS } from './directory.js';
import { type Method, optionalText } from './methods.js';
import { Refusal } from './refusal.js';
import { type Json, newId, type Site, wireFile } from './wire.js';

/** Slack's three-step upload: ask for an address, send the bytes there, complete. */
export class Uploads {
  private readonly started = new Map<string, { name: string; bytes?: Uint8Array }>();

  constructor(private readonly site: Site) {}

  methods(): Record<string, Method> {
    return {
      'files.getUploadURLExternal': { tier: 4, run: (args) => this.start(args) },
      'files.completeUploadExternal': { tier: 4, run: (args) => this.complete(args) },
      'files.delete': { tier: 3, run: (args) => this.unshare(String(args.file)) },
      'files.info': {
        tier: 4,
        run: (args) => ({ file: wireFile(this.site, this.site.workspace.file(String(args.file))) }),
      },
    };
  }

  receive(id: string, bytes: Uint8Array): void {
    const upload = this.started.get(id);
    if (!upload) throw new Refusal('file_not_found');
    upload.bytes = bytes;
  }

  /** A message that was only there to share the file goes too. The bytes go when the workspace is next tidied. */
  private unshare(id: string): Json {
    const { workspace } = this.site;
    if (workspace.file(id).user !== USERS.bot) throw new Refusal('cant_delete_file');
    for (const message of [...workspace.messages.values()].filter(({ fileIds }) => fileIds?.includes(id))) {
      const fileIds = message.fileIds?.filter((each) => each !== id);
      if (message.text || fileIds?.length) workspace.put({ ...message, fileIds });
      else workspace.delete(message.ts);
    }
    return {};
  }

  private start(args: Json): Json {
    if (!args.filename || !(Number(args.length) > 0)) throw new Refusal('invalid_arguments');
    const id = newId('F');
    this.started.set(id, { name: String(args.filename) });
    return { file_id: id, upload_url: `${this.site.url}/upload/${id}` };
  }

  private complete(args: Json): Json {
    const { workspace } = this.site;
    if (!Array.isArray(args.files)) throw new Refusal('invalid_arguments');
    const channel = args.channel_id ? workspace.joinedChannel(String(args.channel_id), USERS.bot) : null;
    const files = args.files.map(({ id, title }: { id: string; title?: string }) => {
      const upload = this.started.get(id);
      if (!upload?.bytes) throw new Refusal('file_not_found');
      this.started.delete(id);
      const { name, bytes } = upload;
      const readyAt = Date.now() + this.site.settings.fileProcessingMs;
      return workspace.addFile({ id, name, title: title ?? name, user: USERS.bot, readyAt }, bytes);
    });
    if (channel) {
      const { initial_comment: text, blocks } = args;
      workspace.post({
        channel: channel.id,
        thread_ts: optionalText(args.thread_ts),
        user: USERS.bot,
        ...(text || blocks ? readContent(workspace, { text, blocks }) : { text: '' }),
        fileIds: files.map((file) => file.id),
      });
    }
    return { files: files.map((file) => wireFile(this.site, file)) };
  }
}

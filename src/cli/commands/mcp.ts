import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve as resolvePath } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { addDataOptions } from '../data-options.js';

interface Flags {
  data: string;
  incidents: string[];
  workspace?: string;
  server?: string;
}

function workspaceId(text: string): string {
  if (/^\w+$/.test(text)) return text;
  throw new InvalidArgumentError("Give Slack's id for it, such as T012AB3CD.");
}

async function mcp({ data, incidents, workspace, server }: Flags, command: Command): Promise<void> {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  const { Library } = await import('../../mcp/library.js');
  const { createMcpServer } = await import('../../mcp/server.js');
  const { exceptionSettings } = await import('../../exceptions/settings.js');
  const { loadSymbols } = await import('../../exceptions/symbols/symbols.js');
  const { importSettings } = await import('../../ingest/settings.js');
  const { TEAM } = await import('../../practice/directory.js');
  (await import('../settings.js')).loadDotEnv();
  const config = (await import('../../common/config.js')).loadConfig();
  const { rename, merge } = config.section('import', importSettings);
  const { symbols } = exceptionSettings({ config });

  if (!existsSync(data))
    console.error(`faultline: there is no data folder at ${resolvePath(data)}. Give serve's with --data.`);
  const scratch = mkdtempSync(join(tmpdir(), 'faultline-mcp-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());
  const library = new Library({
    dataDir: data,
    incidents,
    scratch,
    workspace,
    practiceWorkspace: TEAM.id,
    remote: server === undefined ? undefined : { server, token: process.env.FAULTLINE_TOKEN },
    windowOptions: { rename, merge },
  });
  const resolve = symbols.length > 0 ? await loadSymbols(symbols, console.error) : undefined;
  // It ends by itself once its input has closed and the last answer is out.
  await createMcpServer(library, command.parent?.version() ?? '', resolve).connect(new StdioServerTransport());
}

export function define(command: Command): void {
  addDataOptions(command)
    .description("let an AI assistant read faultline's evidence: an MCP server on standard input and output")
    .option('--server <url>', 'read the recording of the faultline there, with FAULTLINE_TOKEN if it needs one')
    .option('--workspace <id>', 'whose incidents and recording, if the data folder has several', workspaceId)
    .action(mcp);
}

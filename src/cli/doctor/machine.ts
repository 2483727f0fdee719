/** `doctor`'s checks of this machine: its disk, its incidents, and whether it can draw a chart. */
import { existsSync } from 'node:fs';
import { mkdtemp, rmdir, stat, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Catalogue, SHIPPED_INCIDENTS } from '../../incident/catalogue.js';
import { attempt, type Finding, ok, problem, warning } from './finding.js';

/** The embedded store alone takes 41 MB, and one import from Slack may be 1 GiB. */
const MIN_BYTES = 200e6;
const COMFORTABLE_BYTES = 2e9;
const OPEN_TO_OTHERS = 0o007;

export function judgeRoom(dataDir: string, freeBytes: number): Finding {
  const detail = `${dataDir} can be written, and has ${(freeBytes / 1e9).toFixed(1)} GB free.`;
  const fix = 'Free some space, lower recorder.size, or move the folder and pass --data.';
  if (freeBytes < MIN_BYTES) return problem('disk', detail, fix);
  return freeBytes < COMFORTABLE_BYTES ? warning('disk', detail, fix) : ok('disk', detail);
}

async function checkPrivacy(path: string, mode: string): Promise<Finding[]> {
  const isOpen = process.platform !== 'win32' && existsSync(path) && (await stat(path)).mode & OPEN_TO_OTHERS;
  return isOpen ? [warning('privacy', `Other users of this machine can read ${path}.`, `chmod ${mode} ${path}`)] : [];
}

export function checkDisk(dataDir: string): Promise<Finding[]> {
  return attempt(
    'disk',
    `Pass --data with a folder that this user can write, or let it write ${dataDir}.`,
    async () => {
      let nearest = dataDir;
      while (!existsSync(nearest)) nearest = dirname(nearest);
      // Permissions alone say nothing of a read-only mount.
      await rmdir(await mkdtemp(join(nearest, '.doctor-')));
      const { bavail, bsize } = await statfs(nearest);
      const open = [...(await checkPrivacy(dataDir, '700')), ...(await checkPrivacy('.env', '600'))];
      return [judgeRoom(dataDir, bavail * bsize), ...open];
    },
  );
}

export function checkIncidents(folders: string[], dataDir: string): Promise<Finding[]> {
  return attempt('incidents', 'Correct --incidents.', async () => {
    const catalogue = new Catalogue([...folders, SHIPPED_INCIDENTS], dataDir);
    const { entries, broken } = await catalogue.list({ workspace: 'none', channel: 'none' });
    const fix = 'Mend or remove the folder; docs/incident-folder.md has the format.';
    return [
      ok('incidents', `${entries.length}, besides any added from Slack.`),
      ...broken.map(({ reason }) => warning('incidents', reason, fix)),
    ];
  });
}

export function checkCharts(): Promise<Finding[]> {
  return attempt(
    'charts',
    'Reinstall faultline on this machine, without --omit=optional, which sharp needs.',
    async () => {
      const { svgToPng } = await import('../../render/image.js');
      const [narrow, wide] = await Promise.all(
        ['i', 'W'].map((letter) =>
          svgToPng(
            `<svg width="20" height="20"><text y="15" fill="red" font-family="DejaVu Sans">${letter}</text></svg>`,
          ),
        ),
      );
      if (narrow.equals(wide)) throw new Error('They are drawn without text.');
      return ok('charts', `They can be drawn, on Node ${process.versions.node}.`);
    },
  );
}

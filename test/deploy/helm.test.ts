/** No cluster is at hand, so what the chart renders is held against faultline's own options and settings. */
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { define } from '../../src/cli/commands/serve.js';
import { loadConfig } from '../../src/common/config.js';
import { Access } from '../../src/recorder/http/access.js';
import { recorderSettings } from '../../src/recorder/settings.js';
import { ROOT, scratch } from '../support/paths.js';
import { program } from '../support/servers.js';

const helm = program('helm');
const CHART = join(ROOT, 'deploy/helm/faultline');

function run(command: string[], values: object) {
  const file = join(scratch(), 'values.yaml');
  writeFileSync(file, JSON.stringify(values));
  return spawnSync(helm!, [...command, CHART, '--values', file], { encoding: 'utf8' });
}

function render(values: object) {
  expect(run(['lint', '--strict'], values)).toMatchObject({ status: 0 });
  const objects = parseAllDocuments(run(['template', 'ops'], values).stdout).map((document) => document.toJS());
  const ofKind = (kind: string) => objects.filter((object) => object?.kind === kind);
  const pod = ofKind('StatefulSet')[0].spec.template;
  const [container] = pod.spec.containers;
  const file = join(scratch(), 'faultline.yaml');
  writeFileSync(file, ofKind('ConfigMap')[0].data['faultline.yaml']);
  const config = loadConfig({ FAULTLINE_CONFIG: file, TELEMETRY_TOKEN: 'a'.repeat(16), SHOP: 'b'.repeat(16) });
  const serve = new Command().exitOverride();
  define(serve);
  const options = serve
    .action(() => {})
    .parse(container.args.slice(1), { from: 'user' })
    .opts();
  const portNamed = (wanted: string) => container.ports.find(({ name }: any) => name === wanted).containerPort;
  const exposed = ofKind('Service').map(({ spec }) => {
    expect(pod.metadata.labels).toMatchObject(spec.selector);
    return spec.ports.map(({ targetPort }: any) => portNamed(targetPort));
  });
  return { pod, container, options, exposed, portNamed, recorder: config.section('recorder', recorderSettings) };
}

describe.runIf(helm)('the Helm chart', () => {
  test('by default takes telemetry only with a token and TLS, on the ports that it exposes', () => {
    const { container, options, exposed, portNamed, recorder } = render({});
    expect(exposed).toEqual([[recorder.listen!.port, options.grpcPort]]);
    expect([options.grpcPort, portNamed(container.startupProbe.httpGet.port)]).toEqual([4317, options.port]);
    const objections = [true, false].map((encrypted) => new Access(recorder).objectionTo(options.host, encrypted));
    expect(objections).toEqual([null, expect.stringContaining('needs TLS')]);
    const mounts = container.volumeMounts.map(({ mountPath }: any) => join(mountPath, 'tls.crt'));
    expect(mounts).toContain(recorder.listen!.tls!.cert);
  });

  test('takes a team’s own settings, plain text and HTTP mode', () => {
    const tokens = [{ name: 'shop', token: '$'.concat('{SHOP}') }];
    const { pod, options, exposed, recorder } = render({
      slack: { mode: 'http' },
      telemetry: { plaintext: true },
      settings: { recorder: { keep: '1d', tokens, limits: { series: 2_000_000 } } },
      args: ['--capacity', 10],
      nodeSelector: { pool: 'ops' },
    });
    expect(exposed).toEqual([[4318, 4317], [options.slackPort]]);
    expect(options).toMatchObject({ capacity: 10, slackHost: '0.0.0.0' });
    expect(recorder).toMatchObject({ keep: 86_400_000, tokens: [{ name: 'shop' }], limits: { series: 2_000_000 } });
    expect(new Access(recorder).objectionTo(recorder.listen!.host, false)).toBeNull();
    expect(pod.spec.nodeSelector).toEqual({ pool: 'ops' });
    expect(JSON.stringify(pod)).not.toContain('tls');
    expect(pod.metadata.annotations).not.toEqual(render({}).pod.metadata.annotations);
  });

  test('with the recorder off, it exposes nothing and needs no certificate', () => {
    const { pod, exposed, recorder } = render({ settings: { recorder: { enabled: false } } });
    expect([exposed, recorder.enabled, JSON.stringify(pod).includes('tls')]).toEqual([[], false, false]);
  });

  test.each([
    [{ telemetry: { tlsSecretName: '' } }, 'telemetry.plaintext'],
    [{ telemetry: { plainText: true } }, 'plainText'],
    [{ slack: { mode: 'events' } }, 'mode'],
    [{ settings: { recorder: { listen: { port: 1 } } } }, 'The chart sets recorder.listen'],
  ])('refuses %j', (values, reason) => {
    expect(run(['template', 'ops'], values)).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
  });
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launchKubernetes } from '../../scripts/services/kubernetes.mjs';
import { output, ROOT, tempFolder } from '../support/cli.js';
import { selfSignedCertificate } from '../support/services.js';
import { waitFor } from '../support/wait.js';
import { CHART, withTools } from './tools.js';

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

test('the chart installs, upgrades, rolls back and uninstalls, under the restricted pod security standard', async () => {
  const folder = tempFolder();
  const { ask, kubeconfig, stop } = await launchKubernetes({ folder, ...(await selfSignedCertificate()) });
  onTestFinished(stop);
  await waitFor('the API server', () => ask('/readyz'));
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await ask('/api/v1/namespaces', { metadata: { name: 'travel', labels } });

  const env = { ...withTools.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: folder };
  const helm = (args: string[], values?: object) =>
    output('helm', [...args, '-n', 'travel', ...(values ? ['-f', '-'] : [])], {
      env,
      input: JSON.stringify(values),
    });
  const deployments = async () => (await ask('/apis/apps/v1/namespaces/travel/deployments')).items;
  /** Each role's image and replicas, and how many times its spec has been written. */
  const state = async () =>
    (await deployments()).map(({ metadata, spec }) =>
      [spec.template.spec.containers[0].image, spec.replicas, metadata.generation].join(' '),
    );

  await helm(['package', CHART, '--version', '0.1.0', '--app-version', '0.1.0', '-d', folder]);
  const secrets = { httpToken: { name: 'tripstitch', key: 'token' } };
  await helm(['install', 'shop', join(folder, 'tripstitch-0.1.0.tgz')], { secrets });
  expect(await state()).toEqual(['tripstitch:0.1.0 2 1', 'tripstitch:0.1.0 2 1', 'tripstitch:0.1.0 1 1']);
  // No controller makes the pods, so each is put to the server's admission here.
  for (const { metadata, spec } of await deployments()) {
    const pod = { ...spec.template, metadata: { ...spec.template.metadata, name: metadata.name } };
    await ask('/api/v1/namespaces/travel/pods?dryRun=All', pod);
  }

  const image = `tripstitch:${version}`;
  await helm(['upgrade', 'shop', CHART], { secrets });
  expect(await state()).toEqual([`${image} 2 2`, `${image} 2 2`, `${image} 1 2`]);
  await helm(['upgrade', 'shop', CHART], {
    secrets,
    roles: { matcher: { replicas: 3, settings: { quietMs: 500 } } },
  });
  expect(await state()).toEqual([`${image} 2 2`, `${image} 3 3`, `${image} 1 2`]);
  const { data } = await ask('/api/v1/namespaces/travel/configmaps/shop-tripstitch');
  expect(JSON.parse(data['matcher.json'])).toMatchObject({ quietMs: 500 });

  await helm(['rollback', 'shop', '1']);
  expect(await state()).toEqual(['tripstitch:0.1.0 2 3', 'tripstitch:0.1.0 2 4', 'tripstitch:0.1.0 1 3']);
  await helm(['uninstall', 'shop']);
  expect(await state()).toEqual([]);
});

import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { freePort, HOST, launch } from './server.mjs';

const program = (name) => fileURLToPath(new URL(`../../.tools/cluster/bin/${name}`, import.meta.url));
const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/**
 * Starts etcd and a Kubernetes API server on loopback, with a self-signed certificate for that address.
 * There is no controller and no node, so objects are checked and stored, and no pod runs.
 */
export async function launchKubernetes({ folder, certFile, keyFile }) {
  const [store, peer, server] = [
    `http://${HOST}:${await freePort()}`,
    `http://${HOST}:${await freePort()}`,
    `https://${HOST}:${await freePort()}`,
  ];
  const [token, tokens, kubeconfig] = [randomUUID(), join(folder, 'tokens.csv'), join(folder, 'kubeconfig')];
  await writeFile(tokens, `${token},admin,admin,system:masters\n`);
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    clusters: [{ name: 'test', cluster: { server, 'certificate-authority': certFile } }],
    users: [{ name: 'test', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
  };
  await writeFile(kubeconfig, JSON.stringify(config), { mode: 0o600 });

  const etcd = await launch({
    command: program('etcd'),
    args: flags({
      'data-dir': join(folder, 'etcd'),
      'listen-client-urls': store,
      'advertise-client-urls': store,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    }),
    log: join(folder, 'etcd.log'),
    ready: /ready to serve client requests/,
  });
  const api = await launch({
    command: program('kube-apiserver'),
    args: flags({
      'etcd-servers': store,
      'bind-address': HOST,
      'advertise-address': HOST,
      'secure-port': new URL(server).port,
      // The default one refuses to advertise a loopback address.
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.0.0.0/24',
      'tls-cert-file': certFile,
      'tls-private-key-file': keyFile,
      'token-auth-file': tokens,
      'service-account-issuer': server,
      'service-account-key-file': keyFile,
      'service-account-signing-key-file': keyFile,
    }),
    log: join(folder, 'kube-apiserver.log'),
    ready: /Serving securely/,
  });

  const options = { ca: await readFile(certFile), headers: { authorization: `Bearer ${token}` } };
  return {
    kubeconfig,
    /** Gets a path, or posts `body` to it. */
    ask: async (path, body) => {
      const response = await new Promise((resolve, reject) => {
        request(server + path, { ...options, method: body ? 'POST' : 'GET' }, resolve)
          .on('error', reject)
          .end(body && JSON.stringify(body));
      });
      const answer = await text(response);
      if (response.statusCode >= 300) throw new Error(`${path} answered ${response.statusCode}: ${answer}`);
      return answer.startsWith('{') ? JSON.parse(answer) : answer;
    },
    stop: () => api.stop().then(() => etcd.stop()),
  };
}

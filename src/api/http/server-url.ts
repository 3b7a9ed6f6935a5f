import { isIPv6 } from 'node:net';

/** Where a server is reached. One that listens on every address is reached under the `usual` one. */
export function serverUrl(host: string, port: number, usual: string): string {
  const name = host === '0.0.0.0' || host === '::' ? usual : host;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${port}`;
}

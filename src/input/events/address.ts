import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { REDACTED } from './personal-names.js';
import { keyedHash } from './user-key.js';

/** The prefix is the version of the hashes. Then come the address's and its network's. */
const HASHED = /^n1_[0-9a-f]{24}_[0-9a-f]{24}$/;

/** The two keyed hashes in an event's `ip`. */
export function addressKeys(ip: string): { address: string; network: string } {
  const [, address, network] = ip.split('_');
  return { address, network };
}

/** Every network uses these for its own machines, so strangers share them. */
const NOT_PUBLIC = new Set([
  'unspecified',
  'loopback',
  'broadcast',
  'multicast',
  'private',
  'carrierGradeNat',
  'linkLocal',
  'uniqueLocal',
]);

function publicAddress(text: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  // Proxies may add a port.
  const bare = text.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  if (isIP(bare) === 0 || !ipaddr.isValid(bare)) return undefined;
  const address = ipaddr.process(bare);
  return NOT_PUBLIC.has(address.range()) ? undefined : address;
}

/**
 * The `ip` of an event, or undefined if the text is not a visitor's address. A hashed one is its own hash.
 * An IPv6 device keeps changing the second half of its address, so only the first half counts.
 */
export function hashAddress(text: string, secret?: string): string | undefined {
  if (HASHED.test(text)) return text;
  // Of the list in X-Forwarded-For, the visitor's is the first that is public.
  const address = text.split(',').map(publicAddress).find(Boolean);
  if (address === undefined) return undefined;
  const bytes = address.toByteArray();
  const hash = (length: number): string =>
    keyedHash(`\0ip\0${bytes.slice(0, length).join('.')}`, secret).slice(0, 24);
  return bytes.length === 4 ? `n1_${hash(4)}_${hash(3)}` : `n1_${hash(8)}_${hash(6)}`;
}

/** Four numbers are a version after `Chrome/` or `v=`. */
const VERSION_BEFORE = String.raw`(?:^|[ (])[A-Za-z][\w-]{0,30}/|(?:\b[vV]|\brv|[vV]er|[vV]ersion|[bB]uild)[=:/ ]`;
const IPV4 = new RegExp(
  String.raw`(?<![\dA-Za-z.])(?<!${VERSION_BEFORE})\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)`,
  'g',
);
const IPV6 = /(?<![\dA-Za-z])[\da-f]{3,4}(?::[\da-f]{0,4}){2,7}(?![\w:])/gi;

/** Removes whatever has the shape of an address. */
export function withoutAddresses(text: string): string {
  const redact = (found: string): string => (isIP(found) === 0 ? found : REDACTED);
  const rest = /\d\.\d+\.\d+\.\d/.test(text) ? text.replace(IPV4, redact) : text;
  return /:[\da-f]{0,4}:/i.test(rest) ? rest.replace(IPV6, redact) : rest;
}

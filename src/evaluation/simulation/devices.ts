import type { Random } from '../../support/random.js';
import { pickPopular } from './chance.js';

export interface Device {
  browser: string;
  os: string;
  model?: string;
  mobile: boolean;
  /** The user agent after so many browser updates. */
  userAgent(updates: number): string;
}

const WEBKIT = 'AppleWebKit/537.36 (KHTML, like Gecko)';
const APPLE = 'AppleWebKit/605.1.15 (KHTML, like Gecko)';
const WINDOWS = 'Windows NT 10.0; Win64; x64';
const MAC = 'Macintosh; Intel Mac OS X 10_15_7';

function desktop(browser: string, os: string, userAgent: Device['userAgent']): Device {
  return { browser, os, mobile: false, userAgent };
}

function chrome(platform: string, updates: number): string {
  return `Mozilla/5.0 (${platform}) ${WEBKIT} Chrome/${130 + updates}.0.0.0`;
}

function firefox(platform: string, updates: number): string {
  return `Mozilla/5.0 (${platform}; rv:${132 + updates}.0) Gecko/20100101 Firefox/${132 + updates}.0`;
}

function android(model: string, release: number): Device {
  const userAgent = (updates: number): string =>
    `${chrome(`Linux; Android ${release}; ${model}`, updates)} Mobile Safari/537.36`;
  return { browser: 'Mobile Chrome', os: 'Android', model, mobile: true, userAgent };
}

function iphone(release: number): Device {
  const userAgent = (updates: number): string =>
    `Mozilla/5.0 (iPhone; CPU iPhone OS ${release}_${updates} like Mac OS X) ${APPLE} ` +
    `Version/${release}.${updates} Mobile/15E148 Safari/604.1`;
  return { browser: 'Mobile Safari', os: 'iOS', model: 'iPhone', mobile: true, userAgent };
}

export const DESKTOPS: readonly Device[] = [
  desktop('Chrome', 'Windows', (updates) => `${chrome(WINDOWS, updates)} Safari/537.36`),
  desktop(
    'Safari',
    'Mac OS',
    (updates) => `Mozilla/5.0 (${MAC}) ${APPLE} Version/18.${updates} Safari/605.1.15`,
  ),
  desktop(
    'Edge',
    'Windows',
    (updates) => `${chrome(WINDOWS, updates)} Safari/537.36 Edg/${130 + updates}.0.0.0`,
  ),
  desktop('Chrome', 'Mac OS', (updates) => `${chrome(MAC, updates)} Safari/537.36`),
  desktop('Firefox', 'Windows', (updates) => firefox(WINDOWS, updates)),
  desktop('Firefox', 'Linux', (updates) => firefox('X11; Linux x86_64', updates)),
];

const PHONES: readonly Device[] = [
  iphone(18),
  iphone(17),
  android('SM-S921B', 14),
  android('Pixel 8', 15),
  android('SM-A546B', 14),
  iphone(16),
  android('Pixel 7a', 14),
  android('SM-G991B', 13),
  android('CPH2581', 14),
  android('moto g54', 13),
];

/** One device, or a phone and a computer with the favourite first. */
export function chooseDevices(random: Random): Device[] {
  const both = [pickPopular(random, PHONES), pickPopular(random, DESKTOPS)];
  if (random() < 0.45) both.reverse();
  return random() < 0.45 ? both : both.slice(0, 1);
}

import { execFileSync } from 'node:child_process';
import { type Browser, chromium } from 'playwright-core';

/** The `chromium` on the PATH, or the browser named in CHROMIUM. */
export function launchChromium(): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath });
}

import { createIsbotFromList, list as crawlerPatterns } from 'isbot';
import { UAParser } from 'ua-parser-js';
import { memoise } from '../../support/memo.js';
import { percentDecode } from './url.js';

export interface Agent {
  browser: string | undefined;
  os: string | undefined;
  device: string | undefined;
  crawler: boolean;
}

/** Chrome's reduced user agent gives every Android device this model. */
const FROZEN_MODEL = 'K';

/** Names don't depend on builds, and builds make nearly every user agent unique. */
const BUILD_NUMBER = /(?<=(?:Chrome|CriOS|Edg|EdgA|EdgiOS|OPR|Firefox|FxiOS)\/)\d+(?:\.\d+)+/g;

const SYSTEMS: [RegExp, string][] = [
  [/^android$/i, 'Android'],
  [/^(?:ios|ipados|iphone os|apple ip(?:hone|ad))$/i, 'iOS'],
  [/^mac(?: ?os(?: x)?)?$/i, 'Mac OS'],
];

/** A system's name as a browser's user agent gives it, so that a person's app and browser agree. */
export function systemName(name: string): string | undefined {
  return SYSTEMS.find(([pattern]) => pattern.test(name))?.[1] ?? (name || undefined);
}

/** Logs and query strings encode a user agent's spaces, sometimes twice. */
export function plainAgent(userAgent: string): string {
  if (userAgent.includes(' ')) return userAgent;
  const decoded = percentDecode(percentDecode(userAgent));
  return /\+\(/.test(decoded) ? decoded.replaceAll('+', ' ') : decoded;
}

const PHONE = /\b(?:iPhone|iPad|iOS|Android|CFNetwork|Darwin|Dalvik)\b/i;
/** HTTP libraries that are made for apps. */
const APP_LIBRARY = /okhttp|Alamofire|dart:io|\bktor\b/i;
const AVOWED_CRAWLER = /(?<!cu)bots?(?:\b|_)|crawl|spider|externalhit|headless|\+https?:/i;

/** An app's own agent, or that of its web view. It holds the app's name, which may be any word. */
function isAppsAgent(userAgent: string): boolean {
  if (!userAgent.startsWith('Mozilla')) return PHONE.test(userAgent) || APP_LIBRARY.test(userAgent);
  return userAgent.includes('; wv)') || /\(iP(?:hone|ad);(?!.*Safari\/)/.test(userAgent);
}

/** Whether an agent that a server sent is that of whoever asked for the page, and not its own HTTP library's. */
export function isVisitorsAgent(userAgent: string): boolean {
  return userAgent.startsWith('Mozilla') || PHONE.test(userAgent) || AVOWED_CRAWLER.test(userAgent);
}

export function createAgentParser(): (userAgent: string) => Agent {
  // isbot also takes any short or unusual text for a crawler, which would set aside native apps and data
  // whose user agents are hashed. Only its patterns that name something are used.
  const named = crawlerPatterns.filter((pattern) => !/^\^[[\\]/.test(pattern));
  const isCrawler = createIsbotFromList([...named, '^(?:curl|axios|ruby|scrapy|libwww)\\b']);
  const parse = memoise(20_000, (userAgent: string): Agent => {
    const parser = new UAParser(userAgent);
    const { model } = parser.getDevice();
    return {
      browser: parser.getBrowser().name,
      os: systemName(parser.getOS().name ?? (/okhttp/i.test(userAgent) ? 'Android' : '')),
      device: model === FROZEN_MODEL ? undefined : model,
      crawler: isAppsAgent(userAgent) ? AVOWED_CRAWLER.test(userAgent) : isCrawler(userAgent),
    };
  });
  // Agents with their builds come in bursts, and a small memory of them is a fast one.
  return memoise(2000, (userAgent: string) => parse(userAgent.replace(BUILD_NUMBER, '100.0.0.0')));
}

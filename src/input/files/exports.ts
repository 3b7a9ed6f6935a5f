// What the names of files say in vendors' exports.
import { basename, dirname } from 'node:path';

export const ADOBE_HEADER_FILE = 'column_headers.tsv';

/** Hidden files, what Spark and Hadoop leave beside their output, and Adobe's marks of a finished delivery. */
const NOT_EVENTS = /(?:^|\/)[._][^/.]|\.(?:crc|md|fin)$/;

const WAREHOUSE_TABLE =
  /(?:^|\.)(tracks|identifies|groups|users|accounts|rudder_discards)(?:_view)?(?:[._-]?\d+)*(?:\.\w+)*$/i;

/** The table of a Segment or RudderStack warehouse that a file, or the folder of its parts, is named after. */
export function warehouseTableOf(path: string): string | undefined {
  const [own, folder] = path
    .split(/[/\\]/)
    .filter((name) => !name.includes('='))
    .reverse();
  const isPart = /^(?:part|data|shard)?[\d_.-]/i.test(own ?? '');
  return WAREHOUSE_TABLE.exec((isPart ? folder : own) ?? '')?.[1].toLowerCase();
}

/** Of the paths within a folder or an archive, those that hold events. */
export function withoutAuxiliary(paths: readonly string[]): string[] {
  return paths.filter((path) => !NOT_EVENTS.test(path));
}

/** Beside the hits of an Adobe feed lie its lookup tables. */
export function withoutLookups(paths: readonly string[]): string[] {
  const feeds = new Set(paths.filter((path) => basename(path) === ADOBE_HEADER_FILE).map(dirname));
  return paths.filter(
    (path) => !feeds.has(dirname(path)) || /hit_data|^\d+-|\.(?:zip|tar|tar\.gz|tgz)$/.test(basename(path)),
  );
}

/**
 * Whether a file repeats events that others give more fully. A warehouse's `tracks` lacks the properties that each
 * event's own table has, and GA4's intraday table is a draft of the daily one.
 */
export function isFallback(path: string): boolean {
  return path.includes('events_intraday_') || warehouseTableOf(path) === 'tracks';
}

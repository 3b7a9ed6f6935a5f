// What the names of files say in vendors' exports.
import { basename, dirname } from 'node:path';

export const ADOBE_HEADER_FILE = 'column_headers.tsv';

/** Hidden files, what Spark and Hadoop leave beside their output, and Adobe's marks of a finished delivery. */
const NOT_EVENTS = /(?:^|\/)[._][^/.]|\.(?:crc|md|fin)$/;

const WAREHOUSE_TABLE =
  /(?:^|\.)(identifies|groups|users|accounts|rudder_discards)(?:_view)?(?:[._-]?\d+)*(?:\.\w+)*$/i;

/** A file's name, and before it that of its folder if the file is only a numbered part. */
function tableNamesOf(path: string): string[] {
  const names = path.split(/[/\\]/).filter((name) => !name.includes('='));
  return names.slice(/^(?:part|data|shard)?[\d_.-]/i.test(names.at(-1) ?? '') ? -2 : -1);
}

/** The table of a Segment or RudderStack warehouse that a file is named after, if that bears on its reading. */
export function warehouseTableOf(path: string): string | undefined {
  return WAREHOUSE_TABLE.exec(tableNamesOf(path)[0] ?? '')?.[1].toLowerCase();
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
  return (
    path.includes('events_intraday_') ||
    tableNamesOf(path).some((name) => /(?<![a-z])tracks(?![a-z])/i.test(name))
  );
}

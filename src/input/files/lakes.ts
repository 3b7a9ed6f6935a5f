// Tables in data lakes: Hive's partitions, which are read, and formats with a log of their own, which are refused.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { TripstitchError } from '../../support/errors.js';
import { percentDecode } from '../events/url.js';
import { inputError } from './bytes.js';

/** Hive keeps a partition's columns only in the names of its folders, as in `country=GB/consent=false/`. */
export function partitionOf(path: string): Record<string, string> | undefined {
  const columns = path
    .split(/[/\\]/)
    .slice(0, -1)
    .flatMap((folder) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      const isNull = value === undefined || value === '__HIVE_DEFAULT_PARTITION__';
      return isNull ? [] : [[percentDecode(name), percentDecode(value)] as const];
    });
  return columns.length > 0 ? Object.fromEntries(columns) : undefined;
}

/** By what lies in a table's folder, with a way to write out its live rows. */
const FORMATS = [
  { name: 'a Delta', mark: /(?:^|\/)_delta_log\//, duckdb: 'delta_scan' },
  { name: 'an Iceberg', mark: /(?:^|\/)metadata\/[^/]*\.metadata\.json(?:\.gz)?$/, duckdb: 'iceberg_scan' },
  { name: 'a Hudi', mark: /(?:^|\/)\.hoodie\// },
];

/** The error for a folder or an archive that holds these paths, if they are those of such a table. */
export function lakeError(table: string, paths: readonly string[]): TripstitchError | undefined {
  const format = FORMATS.find(({ mark }) => paths.some((path) => mark.test(path)));
  if (format === undefined) return undefined;
  const how = format.duckdb
    ? `with DuckDB, as in COPY (FROM ${format.duckdb}('TABLE')) TO 'events.parquet'`
    : `with Spark, as in spark.read.format("hudi").load("TABLE").write.parquet("events")`;
  return inputError(
    table,
    `is ${format.name} table, whose files still hold deleted and replaced rows: export it ${how}`,
  );
}

function marksIn(folder: string): string[] {
  const metadata = join(folder, 'metadata');
  const hasMetadata = statSync(metadata, { throwIfNoEntry: false })?.isDirectory();
  return [
    ...['_delta_log/', '.hoodie/'].filter((name) => existsSync(join(folder, name))),
    ...(hasMetadata ? readdirSync(metadata).map((name) => `metadata/${name}`) : []),
  ];
}

/** Throws if one of the folders is such a table, or lies in one. */
export function refuseLakes(folders: Iterable<string>): void {
  const checked = new Set<string>();
  for (const start of folders) {
    for (let folder = resolve(start); !checked.has(folder); folder = dirname(folder)) {
      checked.add(folder);
      const error = lakeError(folder, marksIn(folder));
      if (error) throw error;
    }
  }
}

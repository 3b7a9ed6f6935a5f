import { placeholderTest } from '../events/placeholders.js';
import { hashUserId } from '../events/user-key.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { foldName } from '../../settings/field-names.js';
import { memoise } from '../../support/memo.js';
import { RecordView } from '../records/fields.js';
import { readId, tidyId } from '../records/ids.js';
import { resolveInputSettings } from '../sources/reader.js';
import { NOTED } from '../sources/tally.js';
import { inputError, nameOf } from './bytes.js';
import { openContent } from './open.js';
import { findHeader, tableRows } from './table.js';

export interface Label {
  cookieId: string;
  userKey: string;
}

export interface Labels {
  /** In the file's order. A cookie may have several. */
  labels: Label[];
  /** A line for each kind of row that was left out. */
  warnings: string[];
}

const COOKIE_COLUMNS = ['cookieId', 'anonymous_id', 'domain_userid', 'user_pseudo_id'];

function isHeader(columns: string[]): boolean {
  const names = new Set(columns.map(foldName));
  return (
    COOKIE_COLUMNS.some((name) => names.has(foldName(name))) && (names.has('userkey') || names.has('userid'))
  );
}

async function* rowsOf(
  path: string,
  encoding: string,
): AsyncGenerator<{ line: number; record?: Record<string, unknown> }[]> {
  const missing = 'needs a header with the columns cookieId and userKey (or userId)';
  const content = await openContent(path, encoding);
  if (content.kind === 'text') {
    const header = findHeader(content.head, isHeader);
    if (!header) throw inputError(path, missing);
    yield* tableRows(path, content.bytes, header);
    return;
  }
  let line = 0;
  for await (const rows of content.rows) {
    if (rows.length > 0 && !isHeader(Object.keys(rows[0]))) throw inputError(path, missing);
    yield rows.map((record) => ({ line: ++line, record }));
  }
}

/** Reads a table of cookies and their logins. The logins are hashed as in events. */
export async function readLabels(path: string, given: Partial<InputSettings> = {}): Promise<Labels> {
  const settings = resolveInputSettings(given);
  const isPlaceholder = placeholderTest(settings.placeholderIds);
  const keyOf = memoise(100_000, (login: string) => hashUserId(login, settings.userKeySecret));
  let isUntidy = false;

  /** A label, or why the row gives none. */
  function labelOf(record: Record<string, unknown> | undefined): Label | string {
    if (record === undefined) return 'there are more fields than in the header';
    const view = new RecordView(record);
    const [cookieId, login] = [COOKIE_COLUMNS, view.has('userKey') ? 'userKey' : 'userId'].map((columns) => {
      const id = readId(view.get(columns));
      if (typeof id !== 'string' || tidyId(id) === id) return id;
      isUntidy = !settings.tidyIds;
      return isUntidy ? id : tidyId(id);
    });
    if (typeof cookieId !== 'string') return `the cookie id ${cookieId.problem}`;
    if (typeof login !== 'string') return `the login ${login.problem}`;
    if (cookieId === '' || login === '') return 'the cookie id or the login is empty';
    if (isPlaceholder(cookieId) || isPlaceholder(tidyId(login)))
      return 'the cookie id or the login is a placeholder';
    return { cookieId, userKey: keyOf(login) };
  }

  const labels: Label[] = [];
  const leftOut = new Map<string, { count: number; line: number }>();
  for await (const rows of rowsOf(path, settings.encoding)) {
    for (const { record, line } of rows) {
      const label = labelOf(record);
      if (typeof label !== 'string') labels.push(label);
      else leftOut.set(label, { line, ...leftOut.get(label), count: (leftOut.get(label)?.count ?? 0) + 1 });
    }
  }
  const warnings = [...leftOut].map(
    ([why, { count, line }]) =>
      `${nameOf(path)}: set aside ${count.toLocaleString('en')} ${count > 1 ? 'labels, the first' : 'label'} at line ${line}: ${why}`,
  );
  if (isUntidy) warnings.push(`${nameOf(path)}: ${NOTED.untidy_id}`);
  return { labels, warnings };
}

import type { AuditEntry } from '../engine/audit.js';
import type { AuditAnswer, Receipt } from './answers.js';
import type { Directory } from '../engine/directory.js';

export interface Page {
  limit: number;
  offset: number;
}

export function receiptOf({ id, action, by, at, subject, cookies }: AuditEntry): Receipt {
  return { id, action, by, at: new Date(at).toISOString(), subject, cookies };
}

/** Takes items in the order of their making, so that those of one millisecond keep it. */
export function newestFirst<Item extends { at?: number }>(items: readonly Item[], page: Page): Item[] {
  const sorted = items.toReversed().sort((a, b) => (b.at ?? 0) - (a.at ?? 0));
  return sorted.slice(page.offset, page.offset + page.limit);
}

export async function listAudit(
  directory: Directory,
  { id, action, by, ...page }: Page & Partial<Pick<AuditEntry, 'id' | 'action' | 'by'>>,
): Promise<AuditAnswer> {
  const entries = (await directory.audit()).filter(
    (entry) =>
      (id ?? entry.id) === entry.id &&
      (action ?? entry.action) === entry.action &&
      (by ?? entry.by) === entry.by,
  );
  return {
    total: entries.length,
    entries: newestFirst(entries, page).map((entry) => ({
      ...receiptOf(entry),
      cookieIds: entry.cookieIds,
      detail: entry.detail,
    })),
  };
}

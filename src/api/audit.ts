import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { AuditAnswer, Receipt } from './answers.js';
import type { Directory } from './directory.js';

/** Who did what, and when. It never holds a login, and it loses a cookie's id when that cookie is erased. */
export const auditEntry = z.object({
  id: z.string().describe("A random id, which is also the receipt's"),
  action: z.enum(['link', 'unlink', 'undo', 'export', 'forget']),
  by: z.string().describe('The name of the token that was used'),
  /** Milliseconds since the epoch. */
  at: z.number(),
  subject: z.enum(['pair', 'cookie', 'traveller', 'login']).describe('What the request named'),
  cookies: z.number().describe('How many cookies it reached'),
  cookieIds: z.array(z.string()).describe('Those of them that have not been erased'),
});

export type AuditEntry = z.output<typeof auditEntry>;

export interface Page {
  limit: number;
  offset: number;
}

export function newEntry(
  { action, by, subject }: Pick<AuditEntry, 'action' | 'by' | 'subject'>,
  cookieIds: readonly string[],
): AuditEntry {
  const named = action === 'forget' ? [] : [...cookieIds];
  return {
    id: randomUUID(),
    action,
    by,
    at: Date.now(),
    subject,
    cookies: cookieIds.length,
    cookieIds: named,
  };
}

/** The same entry, if it names no erased cookie. */
export function withoutErased(entry: AuditEntry, isErased: (cookieId: string) => boolean): AuditEntry {
  if (!entry.cookieIds.some(isErased)) return entry;
  return { ...entry, cookieIds: entry.cookieIds.filter((cookieId) => !isErased(cookieId)) };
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
    entries: newestFirst(entries, page).map((entry) => ({ ...receiptOf(entry), cookieIds: entry.cookieIds })),
  };
}

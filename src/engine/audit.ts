import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { asFlags, type KeptSettings } from '../settings/kept.js';

/** Who did what was done without a token. */
export const COMMAND_LINE = '(command line)';

/** Who did what, and when. It never holds a login, and it loses a cookie's id when that cookie is erased. */
export const auditEntry = z.object({
  id: z.string().describe("A random id, which is also the receipt's"),
  action: z.enum(['link', 'unlink', 'undo', 'export', 'forget', 'set', 'import', 'pin', 'unpin', 'rollback']),
  by: z.string().describe('The name of the token that was used'),
  /** Milliseconds since the epoch. */
  at: z.number(),
  subject: z
    .enum(['pair', 'cookie', 'traveller', 'login', 'setting', 'model'])
    .describe('What the request named'),
  cookies: z.number().describe('How many cookies it reached'),
  cookieIds: z.array(z.string()).describe('Those of them that have not been erased'),
  detail: z.string().optional().describe('For a setting or a model, what it was changed from and to'),
});

export type AuditEntry = z.output<typeof auditEntry>;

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

export function settingEntry(by: string, before: KeptSettings, after: KeptSettings): AuditEntry {
  const detail = `from ${asFlags(before) || 'the default'} to ${asFlags(after) || 'the default'}`;
  return { ...newEntry({ action: 'set', by, subject: 'setting' }, []), detail };
}

/** The same entry, if it names no erased cookie. */
export function withoutErased(entry: AuditEntry, isErased: (cookieId: string) => boolean): AuditEntry {
  if (!entry.cookieIds.some(isErased)) return entry;
  return { ...entry, cookieIds: entry.cookieIds.filter((cookieId) => !isErased(cookieId)) };
}

import { keyedHash } from '../input/events/user-key.js';
import { type RulingChange, Rulings } from '../linking/clustering/rulings.js';
import { LargeSet } from '../support/large-set.js';
import { type AuditEntry, withoutErased } from './audit.js';

export interface Erasure {
  kind: 'forget';
  cookieId: string;
  reason: 'request' | 'consent';
  /** Milliseconds since the epoch. */
  at: number;
}

/** A change to the register. */
export type Command = Erasure | RulingChange | (AuditEntry & { kind: 'audit' });

/** The erasures, the rulings and the audit record. Unlike scores and links, they cannot be derived again. */
export class Register {
  /** The cookies that are erased for good, by `keyOf`. */
  readonly erased = new LargeSet<string>();
  /** Those in force. None names an erased cookie. */
  readonly rulings = new Rulings();
  /** By id, oldest first. They may still name erased cookies. */
  protected readonly entries = new Map<string, AuditEntry>();

  /** With a salt it recognises erased cookies without holding their ids. */
  constructor(readonly salt?: string) {}

  keyOf(cookieId: string): string {
    return this.salt === undefined ? cookieId : keyedHash(cookieId, this.salt);
  }

  readonly isErased = (cookieId: string): boolean =>
    this.erased.size > 0 && this.erased.has(this.keyOf(cookieId));

  namesErased({ cookieId, otherCookieId }: RulingChange): boolean {
    return this.isErased(cookieId) || this.isErased(otherCookieId);
  }

  apply(command: Command): void {
    if (command.kind === 'audit') {
      const { kind: _, ...entry } = command;
      this.entries.set(entry.id, entry);
    } else if (command.kind === 'forget') {
      this.erased.add(this.keyOf(command.cookieId));
      this.rulings.erase(command.cookieId);
    } else if (!this.namesErased(command)) this.rulings.set(command);
  }

  /** Oldest first. No entry names an erased cookie. */
  audit(): AuditEntry[] {
    return Array.from(this.entries.values(), (entry) => withoutErased(entry, this.isErased));
  }
}

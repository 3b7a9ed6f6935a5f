import type { BagName } from '../profiles/bags.js';
import {
  arrivalOf,
  decodeProfile,
  decodeStoredProfile,
  encodeStoredProfile,
  type StoredProfile,
} from '../profiles/codec.js';
import { PackedProfiles } from '../profiles/packed.js';
import { capProfile, emptyProfile, type Profile } from '../profiles/profile.js';

/** An engine's profiles. They are kept encoded, but for those that are being changed. */
export class HeldProfiles {
  /** The cookies that are known only by a login. They join the pool with their first event. */
  private readonly unseen = new Map<string, Buffer>();
  /** Each of these is also in one of the other two, as it was when it was opened. */
  private readonly opened = new Map<string, StoredProfile>();

  constructor(private readonly packed: PackedProfiles = new PackedProfiles()) {}

  get size(): number {
    return this.packed.length + this.unseen.size;
  }

  /** The profiles that have an event. */
  get pool(): PackedProfiles {
    this.close();
    return this.packed;
  }

  has(cookieId: string): boolean {
    return this.packed.has(cookieId) || this.unseen.has(cookieId);
  }

  cookieIds(): string[] {
    return [...this.packed.cookieIds(), ...this.unseen.keys()];
  }

  get(cookieId: string, wanted?: ReadonlySet<BagName>): Profile | undefined {
    const unseen = this.unseen.get(cookieId);
    return (
      this.opened.get(cookieId)?.profile ??
      (unseen ? decodeProfile(unseen, wanted) : this.packed.get(cookieId, wanted))
    );
  }

  /** The cookie's `StoredProfile`, encoded. */
  bytesOf(cookieId: string): Buffer | undefined {
    this.close();
    return this.unseen.get(cookieId) ?? this.packed.bytesOf(cookieId);
  }

  /** When the cookie's latest record arrived. */
  arrivalOf(cookieId: string): number {
    return arrivalOf(this.bytesOf(cookieId) as Buffer);
  }

  put(cookieId: string, bytes: Buffer, hasEvents: boolean): void {
    this.unseen.delete(cookieId);
    if (hasEvents) this.packed.set(cookieId, bytes);
    else this.unseen.set(cookieId, bytes);
  }

  /** The cookie's profile, new if need be. The caller may change it until the next `close`. */
  open(cookieId: string, now: number): StoredProfile {
    let stored = this.opened.get(cookieId);
    if (stored) return stored;
    const bytes = this.unseen.get(cookieId) ?? this.packed.bytesOf(cookieId);
    if (bytes) stored = decodeStoredProfile(bytes);
    else {
      const profile = emptyProfile(cookieId);
      stored = { profile, createdAt: now, arrivedAt: now, offsets: new Map(), eventIds: [] };
      this.put(cookieId, encodeStoredProfile(stored), false);
    }
    this.opened.set(cookieId, stored);
    return stored;
  }

  close(): void {
    if (this.opened.size === 0) return;
    for (const [cookieId, stored] of this.opened) {
      capProfile(stored.profile);
      this.put(cookieId, encodeStoredProfile(stored), stored.profile.events > 0);
    }
    this.opened.clear();
  }

  delete(cookieId: string): void {
    this.opened.delete(cookieId);
    this.unseen.delete(cookieId);
    this.packed.delete(cookieId);
  }
}

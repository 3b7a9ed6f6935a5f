import { decodeProfile, encodeStoredProfile } from './codec.js';
import { addLogin, capProfile, mergeProfile, type Profile } from './profile.js';

/** What batch work needs of its profiles. An array is one; so is `PackedProfiles`. */
export interface ProfileList extends Iterable<Profile> {
  readonly length: number;
  at(index: number): Profile | undefined;
}

/** Encoded profiles, back to back. It can be posted between threads. */
export interface Parcel {
  cookieIds: string[];
  ends: Uint32Array;
  bytes: Uint8Array;
}

export function parcelOf(profiles: Iterable<Profile>): Parcel {
  const cookieIds: string[] = [];
  const encoded: Buffer[] = [];
  for (const profile of profiles) {
    capProfile(profile);
    cookieIds.push(profile.cookieId);
    encoded.push(
      encodeStoredProfile({ profile, createdAt: 0, arrivedAt: 0, offsets: new Map(), eventIds: [] }),
    );
  }
  let end = 0;
  return {
    cookieIds,
    ends: Uint32Array.from(encoded, ({ length }) => (end += length)),
    bytes: Buffer.concat(encoded),
  };
}

/**
 * Profiles in order of cookie id, held encoded and in parts, at a tenth of the memory of live ones.
 * Each access decodes a fresh copy, so pass over it once, or spread it into an array.
 */
export class PackedProfiles implements ProfileList {
  private readonly parts = new Map<string, (Buffer | string)[]>();
  private sorted: string[] | undefined;

  get length(): number {
    return this.parts.size;
  }

  has(cookieId: string): boolean {
    return this.parts.has(cookieId);
  }

  add({ cookieIds, ends, bytes }: Parcel): void {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.sorted = undefined;
    cookieIds.forEach((cookieId, at) => {
      const part = buffer.subarray(at === 0 ? 0 : ends[at - 1], ends[at]);
      if (!this.parts.get(cookieId)?.push(part)) this.parts.set(cookieId, [part]);
    });
  }

  /** Does nothing for a cookie without events. */
  addLogin(cookieId: string, userKey: string): void {
    this.parts.get(cookieId)?.push(userKey);
  }

  delete(cookieId: string): void {
    this.parts.delete(cookieId);
    this.sorted = undefined;
  }

  at(index: number): Profile | undefined {
    this.sorted ??= [...this.parts.keys()].sort();
    let profile: Profile | undefined;
    for (const part of this.parts.get(this.sorted[index]) ?? []) {
      if (profile === undefined) profile = decodeProfile(part as Buffer);
      else if (typeof part === 'string') addLogin(profile, part);
      else mergeProfile(profile, decodeProfile(part));
    }
    if (profile) capProfile(profile);
    return profile;
  }

  *[Symbol.iterator](): Generator<Profile> {
    for (let index = 0, profile; (profile = this.at(index)) !== undefined; index++) yield profile;
  }
}

import type { BagName } from './bags.js';
import { decodeInto, decodeProfile, encodeStoredProfile } from './codec.js';
import { FlatProfile } from './flat.js';
import {
  addLogin,
  capProfile,
  mergeProfile,
  type Profile,
  type ProfileCounts,
  withinCaps,
} from './profile.js';

/** What batch work needs of its profiles. An array is one; so is `PackedProfiles`. */
export interface ProfileList extends Iterable<Profile> {
  readonly length: number;
  /** With `only`, the other bags may be left out, which saves time. */
  at(index: number, only?: ReadonlySet<BagName>): Profile | undefined;
}

/** Every profile in order, for a pass that keeps none: each is valid until the next is taken. `only` is as in `at`. */
export function countsIn(profiles: ProfileList, only?: ReadonlySet<BagName>): Iterable<ProfileCounts> {
  return profiles instanceof PackedProfiles ? profiles.counts(only) : profiles;
}

/** Encoded profiles, back to back. It can be posted between threads. */
export interface EncodedProfiles {
  cookieIds: string[];
  ends: Uint32Array;
  bytes: Uint8Array;
}

/** Some whole profiles, with the logins that were added to them. It can be posted between threads. */
export interface ProfileSlice {
  encoded: EncodedProfiles;
  logins: [cookieId: string, userKey: string][];
}

const flat = new FlatProfile();
const NO_OFFSETS = new Map<number, bigint>();
/** A cookie with more bytes than this in its parts is merged with trimming on the way. */
const MOST_FLAT_BYTES = 65_536;

/** Events in no order give a part each. Merging keeps memory in step with the cookies, whatever their events. */
const MOST_EXTRA_PARTS = { each: 2, besides: 20_000 };

/** A profile from files has none of the times and offsets of a stored one. */
function encodeRead(profile: ProfileCounts): Buffer {
  return encodeStoredProfile({ profile, createdAt: 0, arrivedAt: 0, offsets: NO_OFFSETS, eventIds: [] });
}

function wrap(cookieIds: string[], buffers: Buffer[]): EncodedProfiles {
  let end = 0;
  return {
    cookieIds,
    ends: Uint32Array.from(buffers, ({ length }) => (end += length)),
    bytes: Buffer.concat(buffers),
  };
}

export function encodeProfiles(profiles: Iterable<Profile | FlatProfile>): EncodedProfiles {
  const cookieIds: string[] = [];
  const buffers: Buffer[] = [];
  for (const profile of profiles) {
    cookieIds.push(profile.cookieId);
    buffers.push(encodeRead(withinCaps(profile)));
  }
  return wrap(cookieIds, buffers);
}

/**
 * Profiles in order of cookie id, held encoded and in parts, at a tenth of the memory of live ones.
 * Each access decodes a fresh copy, so pass over it once, or spread it into an array.
 */
export class PackedProfiles implements ProfileList {
  private readonly parts = new Map<string, (Buffer | string)[]>();
  private sorted: string[] | undefined;
  /** The parts that have joined another of their cookie since all were last merged. */
  private extraParts: number = 0;

  static of({ encoded, logins }: ProfileSlice): PackedProfiles {
    const profiles = new PackedProfiles();
    profiles.add(encoded);
    for (const login of logins) profiles.addLogin(...login);
    return profiles;
  }

  get length(): number {
    return this.parts.size;
  }

  has(cookieId: string): boolean {
    return this.parts.has(cookieId);
  }

  add({ cookieIds, ends, bytes }: EncodedProfiles): void {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.sorted = undefined;
    cookieIds.forEach((cookieId, at) => {
      const part = buffer.subarray(at === 0 ? 0 : ends[at - 1], ends[at]);
      if (this.parts.get(cookieId)?.push(part)) this.extraParts++;
      else this.parts.set(cookieId, [part]);
    });
    if (this.extraParts <= MOST_EXTRA_PARTS.each * this.length + MOST_EXTRA_PARTS.besides) return;
    // A copy lets go of the bytes that a part came in with.
    for (const cookieId of this.parts.keys())
      this.set(cookieId, Buffer.from(this.bytesOf(cookieId) as Buffer));
    this.extraParts = 0;
  }

  /** Does nothing for a cookie without events. */
  addLogin(cookieId: string, userKey: string): void {
    this.parts.get(cookieId)?.push(userKey);
  }

  delete(cookieId: string): void {
    this.parts.delete(cookieId);
    this.sorted = undefined;
  }

  at(index: number, only?: ReadonlySet<BagName>): Profile | undefined {
    return this.get(this.cookieIds()[index], only);
  }

  get(cookieId: string, only?: ReadonlySet<BagName>): Profile | undefined {
    let profile: Profile | undefined;
    for (const part of this.parts.get(cookieId) ?? []) {
      if (profile === undefined) profile = decodeProfile(part as Buffer, only);
      else if (typeof part === 'string') addLogin(profile, part);
      else mergeProfile(profile, decodeProfile(part, only));
    }
    if (profile) capProfile(profile);
    return profile;
  }

  /** See `countsIn`. It is several times faster than making each `Profile`. */
  *counts(only?: ReadonlySet<BagName>): Generator<ProfileCounts> {
    for (const cookieId of this.cookieIds()) yield this.countsOf(cookieId, only);
  }

  private countsOf(cookieId: string, only?: ReadonlySet<BagName>): ProfileCounts {
    const parts = this.parts.get(cookieId) ?? [];
    if (parts.reduce((sum, { length }) => sum + length, 0) > MOST_FLAT_BYTES)
      return this.get(cookieId, only) as Profile;
    flat.clear(cookieId);
    for (const part of parts) {
      if (typeof part === 'string') flat.addLogin(part);
      else decodeInto(flat, part, only);
    }
    return withinCaps(flat);
  }

  /** The cookie's `StoredProfile`, encoded. */
  bytesOf(cookieId: string): Buffer | undefined {
    const parts = this.parts.get(cookieId);
    if (parts === undefined || parts.length === 1) return parts?.[0] as Buffer | undefined;
    return encodeRead(this.countsOf(cookieId));
  }

  set(cookieId: string, bytes: Buffer): void {
    if (!this.parts.has(cookieId)) this.sorted = undefined;
    this.parts.set(cookieId, [bytes]);
  }

  *between(start: number, end: number): Generator<Profile> {
    for (let index = start, profile; index < end && (profile = this.at(index)); index++) yield profile;
  }

  /** The same profiles as `between`, left encoded. */
  slice(start: number, end: number): ProfileSlice {
    const cookieIds: string[] = [];
    const buffers: Buffer[] = [];
    const logins: ProfileSlice['logins'] = [];
    for (const cookieId of this.cookieIds().slice(start, end)) {
      for (const part of this.parts.get(cookieId) ?? []) {
        if (typeof part === 'string') logins.push([cookieId, part]);
        else buffers[cookieIds.push(cookieId) - 1] = part;
      }
    }
    return { encoded: wrap(cookieIds, buffers), logins };
  }

  [Symbol.iterator](): Generator<Profile> {
    return this.between(0, this.length);
  }

  cookieIds(): readonly string[] {
    return (this.sorted ??= [...this.parts.keys()].sort());
  }
}

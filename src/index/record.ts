// A record is an entry as whole numbers: a header, the entry's data, and its texts in UTF-16.
import type { Entry } from './entry.js';

/** Where each field of the header lies, in words. The times and the person take two, and records start at even words. */
export const FIELD = {
  slot: 0,
  words: 1,
  /** The shard's count of changes when the norms were worked out. */
  weighedIn: 2,
  events: 3,
  dataWords: 4,
  departuresAt: 5,
  person: 6,
  firstSeen: 8,
  lastSeen: 10,
  look: 12,
  setAside: 13,
  /** The length of each of the texts. None is empty unless it is absent. */
  texts: 14,
} as const;
export const HEADER_WORDS = 17;
export const TEXT = { cookieId: 0, login: 1, identifiers: 2 } as const;
export const NEVER_WEIGHED = -1;

const SET_ASIDE: readonly Entry['setAside'][] = [undefined, 'shared_device', 'crawler'];

function textsOf({ cookieId, login = '', identifiers }: Entry): string[] {
  return [cookieId, login, identifiers ? JSON.stringify(identifiers) : ''];
}

export function wordsFor(entry: Entry): number {
  const characters = textsOf(entry).reduce((sum, { length }) => sum + length, 0);
  return 2 * Math.ceil((HEADER_WORDS + entry.data.length + characters / 2) / 2);
}

/** Records, back to back. */
export class RecordPage {
  readonly doubles: Float64Array;
  private readonly bytes: Buffer;

  /** `ints` must span its whole buffer. */
  constructor(readonly ints: Int32Array) {
    this.doubles = new Float64Array(ints.buffer);
    this.bytes = Buffer.from(ints.buffer);
  }

  /** A page of just these entries, which passes to another thread as one array. */
  static of(entries: readonly Entry[]): RecordPage {
    const sizes = entries.map(wordsFor);
    const page = new RecordPage(new Int32Array(sizes.reduce((sum, words) => sum + words, 0)));
    let at = 0;
    entries.forEach((entry, index) => {
      page.write(at, sizes[index], entry);
      at += sizes[index];
    });
    return page;
  }

  /** Those of a page that `of` made. */
  *entries(): Generator<Entry> {
    for (let at = 0; at < this.ints.length; at += this.ints[at + FIELD.words]) yield this.read(at);
  }

  write(at: number, words: number, entry: Entry): void {
    const { ints, doubles } = this;
    ints[at + FIELD.slot] = entry.slot;
    ints[at + FIELD.words] = words;
    ints[at + FIELD.weighedIn] = NEVER_WEIGHED;
    ints[at + FIELD.events] = Math.min(entry.events, 2 ** 31 - 1);
    ints[at + FIELD.dataWords] = entry.data.length;
    ints[at + FIELD.departuresAt] = entry.departuresAt;
    doubles[(at + FIELD.person) >> 1] = entry.person;
    doubles[(at + FIELD.firstSeen) >> 1] = entry.firstSeen;
    doubles[(at + FIELD.lastSeen) >> 1] = entry.lastSeen;
    ints[at + FIELD.look] = entry.look;
    ints[at + FIELD.setAside] = SET_ASIDE.indexOf(entry.setAside);
    ints.set(entry.data, at + HEADER_WORDS);
    const texts = textsOf(entry);
    texts.forEach(({ length }, text) => (ints[at + FIELD.texts + text] = length));
    this.bytes.write(texts.join(''), 4 * (at + HEADER_WORDS + entry.data.length), 'utf16le');
  }

  /** The entry's data is not a copy. */
  read(at: number, cookieId: string = this.text(at, TEXT.cookieId) ?? ''): Entry {
    const { ints, doubles } = this;
    const identifiers = this.text(at, TEXT.identifiers);
    return {
      cookieId,
      slot: ints[at + FIELD.slot],
      events: ints[at + FIELD.events],
      firstSeen: doubles[(at + FIELD.firstSeen) >> 1],
      lastSeen: doubles[(at + FIELD.lastSeen) >> 1],
      login: this.text(at, TEXT.login),
      person: doubles[(at + FIELD.person) >> 1],
      setAside: SET_ASIDE[ints[at + FIELD.setAside]],
      look: ints[at + FIELD.look],
      identifiers: identifiers === undefined ? undefined : (JSON.parse(identifiers) as string[]),
      data: ints.subarray(at + HEADER_WORDS, at + HEADER_WORDS + ints[at + FIELD.dataWords]),
      departuresAt: ints[at + FIELD.departuresAt],
    };
  }

  text(at: number, text: number): string | undefined {
    const { ints } = this;
    const length = ints[at + FIELD.texts + text];
    if (length === 0) return undefined;
    let start = 4 * (at + HEADER_WORDS + ints[at + FIELD.dataWords]);
    for (let before = 0; before < text; before++) start += 2 * ints[at + FIELD.texts + before];
    return this.bytes.toString('utf16le', start, start + 2 * length);
  }
}

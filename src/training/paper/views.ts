import { z } from 'zod';
import { hashText } from '../../support/hash.js';
import type { Profile } from '../../profiles/profile.js';
import { type Trip, tripOf } from '../../profiles/trip.js';
import { KeyCounts } from '../../support/key-counts.js';
import { WordCounter } from '../../profiles/words.js';

export const TOKEN_VIEWS = ['url', 'ond', 'dates', 'userAgent', 'city', 'site'] as const;
export const VIEWS = [...TOKEN_VIEWS, 'siamese'] as const;
export type TokenView = (typeof TOKEN_VIEWS)[number];
export type View = (typeof VIEWS)[number];

/** Counts by the hash of a token. */
export type Counts = ReadonlyMap<number, number>;

export function tripCounts({ bags }: Profile, fields: readonly (keyof Trip)[]): Counts {
  const counts = new Map<number, number>();
  for (const [token, times] of bags.trip ?? []) {
    const trip = tripOf(token);
    for (const field of fields) {
      if (trip[field] === undefined) continue;
      const hash = hashText(String(trip[field]));
      counts.set(hash, (counts.get(hash) ?? 0) + times);
    }
  }
  return counts;
}

export function hashed(bag: ReadonlyMap<string, number> | undefined): Counts {
  return new Map(Array.from(bag ?? [], ([token, times]) => [hashText(token), times]));
}

const words = new WordCounter(new KeyCounts());

export const TOKENS: Record<TokenView, (profile: Profile) => Counts> = {
  url: ({ bags }) => bags.url ?? new Map(),
  ond: (profile) => tripCounts(profile, ['origin', 'destination']),
  dates: (profile) => tripCounts(profile, ['departureDate', 'returnDate']),
  userAgent: ({ bags }) => {
    words.counts.clear();
    words.reset();
    for (const [text, times] of bags.userAgent ?? []) words.add(text, times);
    const counts = new Map<number, number>();
    words.counts.forEach((times, word) => counts.set(word, times));
    return counts;
  },
  city: ({ bags }) => hashed(bags.city),
  site: ({ bags }) => hashed(bags.site),
};

export const vocabularySchema = z
  .object({
    /** Token hashes, and the inverse document frequency of each. */
    tokens: z.array(z.int32()).min(1),
    idf: z.array(z.number().positive()),
    /** The weight of any other token. Without it, other tokens are ignored. */
    unseenIdf: z.number().positive().optional(),
  })
  .refine(({ tokens, idf }) => tokens.length === idf.length, 'a vocabulary lacks weights');

export type Vocabulary = z.infer<typeof vocabularySchema>;

const URL_DIMENSIONS = 1000;
const MOST_TOKENS = 100_000;

/**
 * Smoothed IDF of the most used tokens, or undefined if the view has no data. The URL view has fixed
 * dimensions. The others stay open, because a stream brings dates and places that training never saw.
 */
export function fitVocabulary(view: TokenView, profiles: readonly Profile[]): Vocabulary | undefined {
  const seen = new Map<number, { uses: number; cookies: number }>();
  for (const profile of profiles) {
    for (const [token, times] of TOKENS[view](profile)) {
      let tally = seen.get(token);
      if (tally === undefined) seen.set(token, (tally = { uses: 0, cookies: 0 }));
      tally.uses += times;
      tally.cookies++;
    }
  }
  if (seen.size === 0) return undefined;
  const idfOf = (cookies: number): number =>
    Number((1 + Math.log((1 + profiles.length) / (1 + cookies))).toFixed(4));
  const kept = [...seen]
    .sort((a, b) => b[1].uses - a[1].uses || a[0] - b[0])
    .slice(0, view === 'url' ? URL_DIMENSIONS : MOST_TOKENS);
  return {
    tokens: kept.map(([token]) => token),
    idf: kept.map(([, { cookies }]) => idfOf(cookies)),
    ...(view === 'url' ? {} : { unseenIdf: idfOf(1) }),
  };
}

import type { Directory } from '../../engine/directory.js';
import { FormerIds } from '../../engine/former-ids.js';
import { createEventReader } from '../../input/sources/reader.js';
import type { Linker } from '../../linking/linker.js';
import { operatingPoint } from '../../linking/operating-point.js';
import { previewShortlist } from '../../engine/live-scorer.js';
import type { Scorer } from '../../scoring/scorer.js';
import { profileVector } from '../../scoring/vector.js';
import type { Model } from '../../training/model.js';
import { decodeProfile } from '../../profiles/codec.js';
import { hasLogin, loginKeys } from '../../profiles/logins.js';
import { scoreAll } from '../match-all.js';
import type { State } from './state.js';

/** Puts a state behind the operations of the API. `save` makes it durable. */
export function createStateDirectory(
  state: State,
  save: () => Promise<void>,
  userKeySecret: string | undefined,
): Directory {
  const model = state.model as Model;
  // Linking and indexing take a while, and many questions need only one of them, or neither.
  let linked: Linker | undefined;
  let indexed: Promise<Scorer> | undefined;
  const linker = (): Linker => (linked ??= state.link().linker);
  const scorer = (): Promise<Scorer> =>
    (indexed ??= scoreAll(state.profiles(), model, { only: new Set() }).then((scored) => scored.scorer));
  const record: Directory['record'] = (entry) => {
    state.audit.push(entry);
    return save();
  };
  return {
    status: () => ({
      cookies: state.shortlists().length,
      waiting: 0,
      model: {
        version: model.version,
        verified: model.verified,
        threshold: operatingPoint(model, state.linking ?? {}).threshold,
      },
    }),
    profiles: (cookieIds) =>
      cookieIds
        .flatMap((cookieId) => state.cookies.get(cookieId) ?? [])
        .map(({ profile }) => decodeProfile(profile)),
    cookiesOfLogin(login) {
      state.requireSecret(userKeySecret);
      const keys = loginKeys(login, userKeySecret);
      return [...state.cookies]
        .filter(
          ([, { profile }]) =>
            keys.some((key) => profile.includes(key)) && hasLogin(decodeProfile(profile), keys),
        )
        .map(([cookieId]) => cookieId);
    },
    isErased: (cookieId) => state.isBarred(cookieId),
    consentOf: (cookieId) => state.consents.get(state.keyOf(cookieId)),
    read: (given) => createEventReader({ userKeySecret }).peek(given),
    foresee: async (profile, least) => linker().foresee(previewShortlist(await scorer(), profile), least),
    heirsOf(travellerId) {
      const former = new FormerIds();
      for (const [cookieId, { traveller, mergedFrom }] of state.cookies)
        if (traveller)
          former.note({ cookieId, ...traveller, change: 'merged', previousTravellerId: mergedFrom });
      return former.heirsOf(travellerId);
    },
    membership: (cookieId) => linker().membership(cookieId),
    members: (travellerId) => linker().members(travellerId),
    pairsOf: (cookieId) => linker().pairsOf(cookieId),
    links: () => linker().links(),
    verdict: (cookieId, otherCookieId) => linker().verdict(cookieId, otherCookieId),
    explain: async (cookieId, otherCookieId) => (await scorer()).explain(cookieId, otherCookieId),
    candidates: async (cookieId, count) =>
      (await scorer()).shortlist([cookieId], count)[0]?.candidates.slice(0, count) ?? [],
    vector: (profiles) => profileVector(profiles),
    rulings: (cookieId) => state.rulings.list(cookieId),
    audit: () => state.audit,
    recent: () => [],
    record,
    rule(change, entry) {
      linker().rule(change);
      state.rulings.set(change);
      state.follow(linker().settle());
      return record(entry);
    },
    forget(cookieIds, entry) {
      state.forget(new Set(cookieIds));
      indexed = undefined;
      linked = state.link().linker;
      return record(entry);
    },
  };
}

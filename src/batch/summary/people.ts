// How many people are behind the cookies. Linking misses some pairs and gets others wrong, so travellers don't tell.
import { whyUnmeasured } from '../../linking/expected.js';
import { operatingPoint } from '../../linking/operating-point.js';
import type { LinkingModel } from '../../linking/part.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import { append } from '../../support/append.js';
import type { Linked } from '../match-all.js';

export interface PeopleEstimate {
  estimate: number;
  low: number;
  high: number;
}

/** How far off the count of true pairs may be with any number of logins, as recall is measured on labelled cookies alone. */
const LEAST_ERROR = 0.25;
/** The normal quantile of a 90% interval. */
const Z = 1.645;
/** Below this recall, what was found says too little of what was missed. */
const LEAST_RECALL = 0.05;

function sizesOf(keys: Iterable<string>): number[] {
  const sizes = new Map<string, number>();
  for (const key of keys) sizes.set(key, (sizes.get(key) ?? 0) + 1);
  return [...sizes.values()];
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Groups of cookies: how many pairs they hold, and how many cookies a group has beyond its first. */
function shapeOf(sizes: number[]): { pairs: number; partners: number; extra: number } {
  const pairs = sum(sizes.map((size) => (size * (size - 1)) / 2));
  return { pairs, partners: (2 * pairs) / (sum(sizes) || 1), extra: sum(sizes) / (sizes.length || 1) - 1 };
}

/**
 * The probabilities of the links by behaviour add up to the true pairs that were found, and the model's recall says
 * what share of all those are. With the certain pairs, that gives the true partners of an average cookie. Logins
 * show how a person's cookies grow with that number, and so turn it into people.
 */
function estimateFromPairs(
  { shortlists, pairs, memberships }: Omit<Linked, 'linker'>,
  model: LinkingModel,
  settings: LinkingSettings,
): PeopleEstimate {
  const crawlers = shortlists.filter(({ setAside }) => setAside === 'crawler').length;
  const cookies = shortlists.length - crawlers;
  const loginOf = new Map(shortlists.map(({ cookieId, login }) => [cookieId, login]));
  const linkedLogins = pairs
    .filter(({ basis }) => basis === 'login')
    .map(({ cookieId }) => loginOf.get(cookieId));
  const trusted = new Set(linkedLogins);
  const logins = shortlists.flatMap(({ login, setAside }) => (setAside ? [] : (login ?? [])));
  const single = sizesOf(logins).filter((size) => size === 1);
  const known = [...single, ...sizesOf(logins.filter((login) => trusted.has(login)))];
  const byLogin = shapeOf(known);
  // Without logins, sizes are taken to fall off geometrically.
  const extraPerPartner = byLogin.pairs > 0 ? byLogin.extra / byLogin.partners : 0.5;
  const sure = pairs.filter(({ basis }) => basis !== 'behaviour');
  const [certain, all] = [sure, pairs].map((some) => sum(some.map(({ probability }) => probability)));
  // Each cookie but the oldest of a group is the newer of some pair.
  const most = cookies - new Set(sure.map(({ cookieId }) => cookieId)).size;
  const people = (partners: number): number =>
    Math.round(
      Math.max(
        Math.min(cookies / (1 + extraPerPartner * partners), most),
        known.length,
        Math.min(cookies, 1),
      ),
    );

  const point = operatingPoint(model, settings);
  const { recall } = point;
  if (!model.verified || recall < LEAST_RECALL || whyUnmeasured(point, model)) {
    // Nothing tells what was missed. A cookie has at least the partners that logins show, and perhaps many more.
    const travellers = sizesOf(memberships.map(({ travellerId }) => travellerId)).length - crawlers;
    const partners = Math.max(byLogin.partners, (2 * all) / (cookies || 1));
    return { estimate: Math.min(travellers, people(partners)), low: people(3 * partners + 1), high: most };
  }
  const hidden = (all - certain) / recall;
  const share = model.loginShare;
  const shareError = share && !share.given ? Math.log(share.high / share.low) / 2 : 0;
  const error = Math.hypot(
    LEAST_ERROR,
    shareError,
    Z / Math.sqrt(1 + recall * (known.length - single.length)),
  );
  const [estimate, low, high] = [0, error, -error].map((shift) =>
    people((2 * (certain + hidden * Math.exp(shift))) / (cookies || 1)),
  );
  return { estimate, low, high };
}

/** A member with very many cookies is one person. Its pairs would outnumber everybody else's, so it is counted apart. */
export function estimatePeople(
  { shortlists, pairs, memberships }: Omit<Linked, 'linker'>,
  model: LinkingModel,
  settings: LinkingSettings,
): PeopleEstimate {
  const travellers = new Map<string, string[]>();
  for (const { travellerId, cookieId } of memberships) append(travellers, travellerId, cookieId);
  const large = [...travellers.values()].filter(({ length }) => length > settings.maxTravellerCookies);
  const apart = new Set(large.flat());
  const isUsual = ({ cookieId }: { cookieId: string }): boolean => !apart.has(cookieId);
  const { estimate, low, high } = estimateFromPairs(
    {
      shortlists: shortlists.filter(isUsual),
      pairs: pairs.filter(isUsual),
      memberships: memberships.filter(isUsual),
    },
    model,
    settings,
  );
  return { estimate: estimate + large.length, low: low + large.length, high: high + large.length };
}

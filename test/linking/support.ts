/** Cookies are letters, and the earlier in the alphabet, the older. */
export function shortlist(cookieId, scores = {}, rest = {}): any {
  const firstSeen = cookieId.charCodeAt(0);
  const candidates = Object.entries(scores).map(([other, score]) => ({ cookieId: other, events: 1, score }));
  return { cookieId, events: 1, firstSeen, lastSeen: firstSeen, candidates, ...rest };
}

/** A model of people as the theory has it, in which a cookie has one partner on average. */
export function peopleModel(prior = {}): any {
  return {
    version: 'a',
    threshold: 0.5,
    trainedOn: { cookies: 0 },
    quality: { recall: 0.5 },
    curve: [],
    prior: { partners: 1, sizeOdds: [], loginOdds: 1, ...prior },
    calibration: { shift: 0, login: 0, evidence: 1, pairs: 0, rivals: 1 },
  };
}

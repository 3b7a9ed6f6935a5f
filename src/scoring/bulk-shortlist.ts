import type { SetAsideReason } from '../profiles/set-aside.js';
import type { Candidate, Shortlist } from './scorer.js';

/** Makes one of the candidates of many cookies, which lie back to back in arrays. */
export type CandidateAt = (place: number) => Candidate;

/**
 * A batch holds fifty candidates for each of its cookies. As objects they would take most of its memory, and much of
 * its time would go on collecting garbage around them. This shortlist makes its `candidates` anew each time.
 */
export class BulkShortlist implements Shortlist {
  readonly cookieId: string;
  readonly events: number;
  readonly firstSeen: number;
  readonly lastSeen: number;
  readonly login: string | undefined;
  readonly setAside: SetAsideReason | undefined;
  readonly identifiers: string[] | undefined;
  readonly look: number | undefined;
  declare readonly candidates: Candidate[];
  readonly #candidateAt: CandidateAt;
  readonly #start: number;
  readonly #end: number;

  /** It is each list's own property, so that a copy has the candidates too. */
  static readonly #candidates: PropertyDescriptor = {
    enumerable: true,
    get(this: BulkShortlist): Candidate[] {
      const candidates: Candidate[] = [];
      for (let at = this.#start; at < this.#end; at++) candidates.push(this.#candidateAt(at));
      return candidates;
    },
  };

  constructor(own: Omit<Shortlist, 'candidates'>, candidateAt: CandidateAt, start: number, end: number) {
    this.cookieId = own.cookieId;
    this.events = own.events;
    this.firstSeen = own.firstSeen;
    this.lastSeen = own.lastSeen;
    this.login = own.login;
    this.setAside = own.setAside;
    this.identifiers = own.identifiers;
    this.look = own.look;
    this.#candidateAt = candidateAt;
    this.#start = start;
    this.#end = end;
    Object.defineProperty(this, 'candidates', BulkShortlist.#candidates);
  }

  static of(shortlists: readonly Shortlist[]): Shortlist[] {
    const all = shortlists.flatMap(({ candidates }) => candidates);
    const cookieIds = all.map(({ cookieId }) => cookieId);
    const candidateAt = columnsOf(all, (at) => cookieIds[at]);
    let end = 0;
    return shortlists.map(
      (list) => new BulkShortlist(list, candidateAt, end, (end += list.candidates.length)),
    );
  }
}

/** Keeps the candidates' figures in arrays, and none of the objects. */
export function columnsOf(
  candidates: readonly Omit<Candidate, 'cookieId'>[],
  cookieIdAt: (place: number) => string,
): CandidateAt {
  const events = new Int32Array(candidates.map((one) => one.events));
  const scores = new Float64Array(candidates.map(({ score }) => score));
  return (at) => ({ cookieId: cookieIdAt(at), events: events[at], score: scores[at] });
}

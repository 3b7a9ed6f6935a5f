import type { SetAsideReason } from '../profiles/set-aside.js';
import type { Candidate, Shortlist } from './scorer.js';

/** The candidates of many cookies, back to back. */
export interface CandidateColumns {
  cookieIds: readonly string[];
  events: Int32Array;
  scores: Float64Array;
}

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
  readonly #columns: CandidateColumns;
  readonly #start: number;
  readonly #end: number;

  /** It is each list's own property, so that a copy has the candidates too. */
  static readonly #candidates: PropertyDescriptor = {
    enumerable: true,
    get(this: BulkShortlist): Candidate[] {
      const { cookieIds, events, scores } = this.#columns;
      const candidates: Candidate[] = [];
      for (let at = this.#start; at < this.#end; at++)
        candidates.push({ cookieId: cookieIds[at], events: events[at], score: scores[at] });
      return candidates;
    },
  };

  constructor(own: Omit<Shortlist, 'candidates'>, columns: CandidateColumns, start: number, end: number) {
    this.cookieId = own.cookieId;
    this.events = own.events;
    this.firstSeen = own.firstSeen;
    this.lastSeen = own.lastSeen;
    this.login = own.login;
    this.setAside = own.setAside;
    this.identifiers = own.identifiers;
    this.look = own.look;
    this.#columns = columns;
    this.#start = start;
    this.#end = end;
    Object.defineProperty(this, 'candidates', BulkShortlist.#candidates);
  }

  static of(shortlists: readonly Shortlist[]): Shortlist[] {
    const length = shortlists.reduce((sum, { candidates }) => sum + candidates.length, 0);
    const cookieIds: string[] = [];
    const columns = { cookieIds, events: new Int32Array(length), scores: new Float64Array(length) };
    return shortlists.map((shortlist) => {
      const start = cookieIds.length;
      for (const { cookieId, events, score } of shortlist.candidates) {
        columns.events[cookieIds.length] = events;
        columns.scores[cookieIds.length] = score;
        cookieIds.push(cookieId);
      }
      return new BulkShortlist(shortlist, columns, start, cookieIds.length);
    });
  }
}

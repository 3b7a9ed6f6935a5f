export { type AddOutcome, EmbeddedMatcher, type EmbeddedSettings } from './directory/embedded-matcher.js';
export { type ErrorCode, TripstitchError } from './errors.js';
export type { ClickEvent } from './events/event.js';
export { readModel } from './files/model-folder.js';
export { avroType, type SchemaName } from './kafka/records/avro.js';
export {
  decodeMatch,
  decodeTraveller,
  type MatchEvent,
  type TravellerEvent,
} from './kafka/records/output.js';
export {
  type Changes,
  type Correction,
  matchId,
  type MatchSource,
  type Membership,
  type MembershipChange,
  type Pair,
  type Verdict,
} from './linking/decisions.js';
export { type Model, parseModel } from './matching/model.js';
export type { Candidate, Evidence, Explanation } from './matching/scorer.js';

export type { Validity } from './engine/history.js';
export type { AddOutcome } from './engine/engine.js';
export { EmbeddedMatcher, type EmbeddedSettings } from './library/embedded-matcher.js';
export type { CookieAnswer, PairAnswer, TravellerAnswer } from './api/answers.js';
export type { ResolveAnswer } from './engine/resolve.js';
export { type ApiClient, type ApiClientOptions, createApiClient } from './api/http/typed-client.js';
export {
  type MatchUpdate,
  type SubscribeOptions,
  subscribeToMatches,
  type Subscription,
} from './stream/subscribe.js';
export { type ErrorCode, TripstitchError } from './support/errors.js';
export type { ClickEvent } from './input/events/event.js';
export { train, type TrainSettings } from './library/train.js';
export { readModel, writeModel } from './training/folder.js';
export { avroType, type SchemaName } from './stream/kafka/records/avro.js';
export {
  decodeMatch,
  decodeTraveller,
  type MatchEvent,
  type TravellerEvent,
} from './stream/kafka/records/output.js';
export {
  type Basis,
  type Changes,
  matchId,
  type MatchSource,
  type Membership,
  type MembershipChange,
  type Pair,
  type Verdict,
} from './linking/decisions.js';
export type { Ruling } from './linking/ruling.js';
export type { SignedRuling } from './linking/clustering/rulings.js';
export { type Model, parseModel } from './training/model.js';
export type { Candidate, Evidence, Explanation } from './scoring/scorer.js';

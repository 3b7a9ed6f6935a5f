import type { Screening } from '../linking/crowds/screen.js';
import type { Worth } from '../batch/summary/worth.js';
import type { Expected } from '../linking/expected.js';
import type { LoginShare } from '../linking/login-share.js';
import type { CurvePoint } from '../support/ml/quality.js';
import type { Evidence } from '../scoring/scorer.js';
import type { SampleFacts } from './sample.js';

// The shape of evaluation.json. Shares are from 0 to 1.

export const RANKS = [3, 5, 10, 18, 50] as const;

export type Measure =
  `top${(typeof RANKS)[number]}` | 'precision' | 'recall' | 'f1' | 'claimedPrecision' | 'aucpr';
export type Measures = Partial<Record<Measure, number>>;

export interface Spread {
  mean: number;
  /** The sample standard deviation, given two runs or more. */
  deviation?: number;
  runs: number[];
}

export interface Row {
  id: string;
  label: string;
  measures: Partial<Record<Measure, Spread>>;
}

export interface CalibrationBin {
  claimed: number;
  observed: number;
  pairs: number;
}

export interface MethodRow extends Row {
  /** Curve and calibration pool the pairs of all runs. */
  curve: CurvePoint[];
  calibration: CalibrationBin[];
  /** Each feature's share, the mean over runs, largest first: see `importanceMeaning`. */
  importance: { feature: string; share: number }[];
}

export interface CookieSummary {
  cookieId: string;
  events: number;
  firstSeen: string;
  lastSeen: string;
  device: string;
  cities: string[];
  sites: string[];
  trips: string[];
}

export interface Example {
  outcome: 'right' | 'wrong' | 'missed';
  /** Absent for a pair that was never a candidate. */
  probability?: number;
  cookies: [CookieSummary, CookieSummary];
  /** Log-odds before any evidence. With all the contributions, it adds up to the log-odds of `score`. */
  baseline?: number;
  score?: number;
  evidence: (Evidence & { values?: string })[];
}

export interface Protocol {
  split: 'time' | 'person';
  runs: number;
  /** Means over runs. */
  poolCookies: number;
  testedCookies: number;
  truePairs: number;
  methods: MethodRow[];
  /** The baselines and each view alone. */
  views: Row[];
  /** The paper's views, added one at a time, and the reduced model's. */
  fusion: Row[];
  /** Of the default method, in the first run. */
  examples: Example[];
}

export interface Replay {
  /** The model saw no event from this time on. */
  from: string;
  events: number;
  /** A cookie was scored again whenever its events had grown by this factor. */
  growth: number;
  /** The pairs that stand at the end. */
  precision: number;
  recall: number;
  f1: number;
  /** Pairs linked at any time, the share of them that were right, and how many no longer stand. */
  linked: number;
  precisionWhenLinked: number;
  retracted: number;
  /** New cookies whose owner had an earlier cookie, and those of them that got a right link. */
  returningCookies: number;
  matchedCookies: number;
  /** From first event to first right link, over matched cookies. */
  timeToMatch?: { medianMs: number; p90Ms: number; medianEvents: number };
  /** The share of returning cookies with a right link by each age. */
  matchedWithin: { label: string; ms: number; share: number }[];
}

/** What `match` will do on the whole pool, by the estimate that it prints itself. */
export interface Forecast {
  model: { version: string; method: string; saved: boolean };
  cookies: number;
  labelledCookies: number;
  /** The times of the first event and of the last. */
  period?: [string, string];
  loginShare: LoginShare;
  importance: MethodRow['importance'];
  /** What the links give, beside logins alone. */
  worth: Worth;
  /** Under the settings given. */
  chosen: Expected;
  /** Under other settings. `precision` is the one asked for, and is absent for the default threshold. */
  choices: { precision?: number; point: Expected; warning?: string }[];
  curve: CurvePoint[];
  screening: Screening;
  /** Why it links little or nothing, if it does. */
  warning?: string;
  /** With --thin-logins: the shares that were kept, and the links as the withheld logins show them. */
  thinned?: {
    people: number;
    cookies: number;
    measured: Record<'precision' | 'claimedPrecision' | 'recall' | 'f1', number>;
  };
}

export interface Evaluation {
  format: 'tripstitch-evaluation';
  version: 1;
  input: string;
  /** The file of labels, if one was given. */
  labels?: string;
  settings: Record<string, unknown>;
  data: SampleFacts;
  /** What was sampled, capped or left out. */
  notes: string[];
  /** Absent if the input was a pipe, which can be read only once. */
  forecast?: Forecast;
  /** Empty if no split had enough labels. */
  protocols: Protocol[];
  /** The default method alone, split by time, on a larger sample than that of `protocols`. */
  largerPool?: Protocol;
  replay?: Replay;
}

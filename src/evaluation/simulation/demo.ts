import { EmbeddedMatcher } from '../../library/embedded-matcher.js';
import type { Directory } from '../../engine/directory.js';
import { TripstitchError } from '../../support/errors.js';
import type { ClickEvent } from '../../input/events/event.js';
import type { Pair } from '../../linking/decisions.js';
import { HOUR_MS } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { TrainingSettings } from '../../settings/groups/training.js';
import { describeLoginShare, describeScreening } from '../../training/describe.js';
import { trainModel, type TrainOptions } from '../../training/train.js';
import { type Accuracy, accuracyOf } from './accuracy.js';
import { type Attribution, attributionOf, type Identity, loginsAlone } from './attribution.js';
import { paced } from './pace.js';
import { profilesOf, type SimulatedEvent, SIMULATION_DEFAULTS, simulateStream } from './simulate.js';

export type DemoSettings = TrainingSettings & LinkingSettings & { people: number };

export interface Demo {
  directory: Directory;
  /** The person behind each cookie. */
  truth: ReadonlyMap<string, string>;
  trained: { days: number; events: number; cookies: number };
  streamed: { days: number; events: number; cookies: number };
  /** The links that stood at the end, each with a streamed cookie, oldest first. */
  pairs: Pair[];
  accuracy: Accuracy;
  /** Of the bookings of all the days. Logins alone have the withheld logins too. */
  attribution: Record<'cookies' | 'logins' | 'tripstitch' | 'truth', Attribution>;
  /** What the model and the linker made of the logins and the crowds. */
  findings: string[];
  /** Goes on streaming at a readable pace, until the signal. */
  keepStreaming(signal: AbortSignal): Promise<void>;
}

const LEAST_PEOPLE = 400;
const HISTORY_DAYS = 60;
/** Cookies are matched after each simulated hour, by when most visits have ended. */
const LIVE_HOURS_PER_SECOND = 0.7;
/** Keeps a demo that is left running within bounds. */
const LIVE_EXPIRY_MS = 6 * HOUR_MS;

/**
 * Trains on the first days of a simulated clickstream, and streams the rest in event order. The logins
 * of streamed events are withheld, so every link that is scored comes from behaviour.
 */
export async function runDemo(settings: DemoSettings, onProgress: TrainOptions['onProgress']): Promise<Demo> {
  if (settings.people < LEAST_PEOPLE) {
    throw new TripstitchError(
      'TRIPSTITCH_SETTINGS',
      `the demo needs --people ${LEAST_PEOPLE} or more, to have enough logins to train on`,
    );
  }
  const { start, days } = SIMULATION_DEFAULTS;
  const stream = simulateStream({ seed: settings.seed, people: settings.people, endless: true });
  const truth = new Map<string, string>();
  const scored: SimulatedEvent[] = [];
  let next = stream.next().value as SimulatedEvent;
  function* until(end: number): Generator<ClickEvent> {
    for (; next.event.timestamp < end; next = stream.next().value as SimulatedEvent) {
      if (end <= start + days * DAY_MS) {
        truth.set(next.cookie.cookieId, next.cookie.personId);
        scored.push(next);
      }
      yield next.event;
    }
  }
  function* busyHours(): Generator<ClickEvent[]> {
    for (;;) yield [...until(next.event.timestamp + HOUR_MS)];
  }

  onProgress(`Simulating ${HISTORY_DAYS} days of history`);
  const cut = start + HISTORY_DAYS * DAY_MS;
  const history = [...until(cut)];
  const trainedOn = new Set(truth.keys());

  const model = await trainModel(profilesOf(history), {
    ...settings,
    onProgress: () => onProgress('Training on its logins'),
  });
  onProgress('Matching the history');
  const matcher = await EmbeddedMatcher.create(model, settings);
  for (const event of history) matcher.add(event);
  matcher.settle();

  const streaming = `Streaming ${days - HISTORY_DAYS} more days, with logins withheld`;
  let events = 0;
  for (let day = HISTORY_DAYS + 1; day <= days; day++) {
    onProgress(streaming, { done: day, unit: 'day' });
    for (const event of until(start + day * DAY_MS)) {
      matcher.add({ ...event, userKey: undefined });
      events++;
    }
    matcher.settle();
  }

  const fresh = [...truth.keys()].filter((cookieId) => !trainedOn.has(cookieId));
  const pairs = fresh.flatMap((cookieId) =>
    matcher.pairsOf(cookieId).filter((pair) => pair.cookieId === cookieId),
  );
  const personOf: Identity = (cookieId) => truth.get(cookieId);
  const under = (identity: Identity): Attribution => attributionOf(scored, identity, personOf);
  return {
    directory: matcher.directory,
    truth,
    trained: { days: HISTORY_DAYS, events: history.length, cookies: trainedOn.size },
    streamed: { days: days - HISTORY_DAYS, events, cookies: fresh.length },
    pairs,
    accuracy: accuracyOf(pairs, truth, trainedOn),
    attribution: {
      cookies: under(() => undefined),
      logins: under(loginsAlone(scored)),
      tripstitch: under((cookieId) => matcher.directory.membership(cookieId)?.travellerId),
      truth: under(personOf),
    },
    findings: [
      ...(model.loginShare ? [describeLoginShare(model.loginShare)] : []),
      ...describeScreening(matcher.screening),
    ],
    async keepStreaming(signal) {
      for await (const hours of paced(busyHours(), LIVE_HOURS_PER_SECOND)) {
        if (signal.aborted) return;
        for (const event of hours.flat()) matcher.add({ ...event, userKey: undefined });
        matcher.expire(Date.now() - LIVE_EXPIRY_MS);
        matcher.settle();
      }
    },
  };
}

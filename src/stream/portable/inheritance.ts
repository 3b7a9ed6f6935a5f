import { EventEmitter, once } from 'node:events';
import { type ConsentEntry, consentFrom } from '../../batch/state/index-file.js';
import { keyedHash } from '../../input/events/user-key.js';
import type { ConsentTimes } from '../../profiles/consent.js';
import { LargeSet } from '../../support/large-set.js';
import { type Kafka, type KafkaRecord, readToEnd, type Running } from '../kafka/kafka.js';
import { decodeRestore } from '../kafka/records/restore.js';

/**
 * What a deployment has from the state that it was restored from: erasures, and the consent of cookies without a
 * profile. A state knows those cookies only by salted hashes, and so does this.
 */
export class Inheritance {
  /** `none` while a restore may still come, and `never` once the deployment has erasures or rulings of its own. */
  status: 'none' | 'begun' | 'done' | 'never' = 'none';
  salt: string | undefined;
  /** The state with which an unfinished restore has begun to fill the deployment. */
  state: string | undefined;
  readonly barred = new LargeSet<string>();
  readonly consents = new Map<string, ConsentEntry>();

  get isFinal(): boolean {
    return this.status === 'done' || this.status === 'never';
  }

  /** Takes the control topic's records in order. */
  read(record: KafkaRecord): void {
    if (this.isFinal) return;
    const one = decodeRestore(record);
    if (one === undefined) {
      if (this.status === 'none' && /^(?:forget|pair):/.test(String(record.key))) this.status = 'never';
    } else if (one.step === 'hashes') {
      for (const key of one.barred) this.barred.add(key);
      for (const entry of one.consents) this.consents.set(entry[0], entry);
    } else if (one.step === 'begun') [this.status, this.salt, this.state] = ['begun', one.salt, one.state];
    else if (one.step === 'done') this.status = 'done';
    else [this.status, this.salt] = ['none', undefined];
  }

  isErased(cookieId: string): boolean {
    return this.barred.size > 0 && this.barred.has(keyedHash(cookieId, this.salt));
  }

  /** Like a profile, a cookie's answers expire some time after its last record. */
  consentOf(cookieId: string, arrivedAfter: number = -Infinity): ConsentTimes | undefined {
    const entry = this.consents.size > 0 ? this.consents.get(keyedHash(cookieId, this.salt)) : undefined;
    if (entry === undefined) return undefined;
    const { arrivedAt, ...times } = consentFrom(entry);
    return arrivedAt > arrivedAfter ? times : undefined;
  }
}

/** A restore comes before all data, so this reads only the start of the control topic. */
export async function readInheritance(kafka: Kafka, control: string): Promise<Inheritance> {
  const inheritance = new Inheritance();
  for await (const { records } of readToEnd(kafka, [control])) {
    for (const record of records) inheritance.read(record);
    if (inheritance.isFinal) break;
  }
  return inheritance;
}

/**
 * Calls `enter` with whether a restore is under way: once at the start, and then whenever one begins or ends. The
 * calls never overlap. `started` settles with the first.
 */
export function followRestore(
  kafka: Kafka,
  control: string,
  enter: (isUnderWay: boolean) => Promise<void>,
): Running & { started: Promise<void> } {
  const inheritance = new Inheritance();
  const news = new EventEmitter();
  const stopping = new AbortController();
  const follower = kafka.follow({
    topics: [control],
    onBatch({ records }) {
      const before = inheritance.status;
      for (const record of records) inheritance.read(record);
      if (inheritance.status !== before) news.emit(inheritance.isFinal ? 'final' : 'change');
    },
  });
  const phase = (): string => (inheritance.status === 'never' ? 'none' : inheritance.status);
  const final = once(news, 'final');
  let entered: string;
  const step = (): Promise<void> => enter((entered = phase()) === 'begun');
  const started = Promise.race([follower.sync(), final, follower.done]).then(step);

  async function follow(): Promise<void> {
    const stopped = once(stopping.signal, 'abort');
    await started;
    while (!stopping.signal.aborted) {
      if (phase() !== entered) await step();
      else if (inheritance.isFinal) break;
      else await Promise.race([once(news, 'change'), final, stopped, follower.done]);
    }
    await follower.stop();
  }
  const done = follow();
  return {
    started,
    done,
    async stop() {
      stopping.abort();
      await done.catch(() => follower.stop());
    },
  };
}

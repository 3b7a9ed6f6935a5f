// The shared pool's linker on tables in memory, with no Kafka and no Redis.
import { Registry } from 'prom-client';
import { ControlState } from '../../src/drivers/stream/control-state.js';
import { controlRecord } from '../../src/drivers/stream/kafka/records/control.js';
import { createOutputEncoder } from '../../src/drivers/stream/kafka/records/output.js';
import { topicsOf } from '../../src/drivers/stream/kafka/topics.js';
import { linkerMetrics } from '../../src/drivers/stream/linker/metrics.js';
import { Published } from '../../src/drivers/stream/linker/published.js';
import { encodeShortlist } from '../../src/drivers/stream/matcher/shortlist-record.js';
import { firstHead } from '../../src/drivers/stream/shared/linker/head.js';
import { Round, UNDECIDED } from '../../src/drivers/stream/shared/linker/round.js';
import { Sweep } from '../../src/drivers/stream/shared/linker/sweep.js';
import { Draft } from '../../src/linking/stored/draft.js';
import { EXACT, NEAR } from '../../src/linking/stored/reach.js';
import { StoredLinker } from '../../src/linking/stored/stored-linker.js';
import type { Shortlist } from '../../src/matching/scorer.js';

export class MemoryTables {
  readonly tables = new Map<string, Map<string, any>>();
  /** Rows and members read so far. */
  reads = 0;

  table(name: string) {
    return this.tables.get(name) ?? this.tables.set(name, new Map()).get(name);
  }

  async get(table: string, fields: readonly string[]) {
    this.reads += fields.length;
    return fields.map((field) => this.table(table).get(field));
  }

  async members(table: string, keys: readonly string[], most: number) {
    const found = keys.map((key) => ({ members: [...(this.table(table).get(key) ?? [])].slice(0, most) }));
    for (const { members } of found) this.reads += members.length;
    return found;
  }

  async scan(table: string) {
    return { entries: [...this.table(table)], cursor: undefined };
  }

  put(table: string, field: string, value: Buffer) {
    this.table(table).set(field, value);
  }

  delete(table: string, field: string) {
    this.table(table).delete(field);
  }

  add(table: string, key: string, member: string) {
    this.table(table).set(key, (this.table(table).get(key) ?? new Set()).add(member));
  }

  remove(table: string, key: string, member: string) {
    this.table(table).get(key)?.delete(member);
    if (this.table(table).get(key)?.size === 0) this.delete(table, key);
  }

  /** Every key and value. */
  text() {
    const rows = [...this.tables.values()].flatMap((table) => [...table]);
    return rows.map(([key, value]) => `${key} ${value instanceof Set ? [...value].join() : value}`).join();
  }
}

export function shortlistValue(shortlist: Shortlist, model = 'a') {
  const stamp = {
    model,
    verified: true,
    profile: 0,
    partition: 0,
    poolSize: 0,
    lastSeen: shortlist.lastSeen,
  };
  return encodeShortlist({ stamp, list: JSON.stringify(shortlist) });
}

export async function memoryRounds(model, linking) {
  const settings = { ...linking, prefix: 'memory', outputFormat: 'json' };
  const [tables, control, topics] = [new MemoryTables(), new ControlState(), topicsOf(settings)];
  const head = { ...firstHead(), isCaughtUp: true };
  /** What a subscriber knows. */
  const published = new Published(topics);
  const rescored: string[] = [];
  const registry = new Registry();
  const host = {
    control,
    model: () => rounds.model,
    explain: async () => [],
    review: async () => {},
    rescore: async (cookieIds: string[]) => void rescored.push(...cookieIds),
  };
  const deps = {
    tables,
    host,
    settings,
    topics,
    encoder: await createOutputEncoder(settings),
    metrics: linkerMetrics(registry, {
      published: head,
      maxCookies: 25,
      isActive: () => true,
      rulings: () => 0,
      screening: () => undefined,
    }),
    async send(records) {
      for (const { topic, key, value } of records)
        published.apply({ topic, records: [{ key, value, timestamp: 0 }] });
    },
  };

  async function run(take: (round: Round) => unknown, reach = NEAR) {
    const round = new Round(head, deps);
    await take(round);
    await round.removeLeavers();
    if (!rounds.isHeld) await round.decide(rounds.model, reach);
    await round.finish(tables);
  }

  async function drain() {
    while (head.undecided > 0) await run((round) => round.takeUndecided([...tables.table(UNDECIDED).keys()]));
  }

  const rounds = {
    model,
    isHeld: false,
    tables,
    head,
    published,
    rescored,
    registry,
    drain,
    /** An id in place of a shortlist withdraws that cookie's. */
    send: (lists: (Shortlist | string)[]) =>
      run((round) =>
        round.takeShortlists(
          lists.map((list) =>
            typeof list === 'string'
              ? { key: Buffer.from(list), value: null }
              : { key: Buffer.from(list.cookieId), value: shortlistValue(list) },
          ),
        ),
      ),
    command(command) {
      const record = controlRecord(topics.control, { at: 0, reason: 'request', ...command });
      control.apply(record);
      return run((round) => round.takeControl([record]));
    },
    async sweep(cookiesAtOnce: number) {
      await drain();
      const sweep = new Sweep(tables);
      for (sweep.begin(head, '', true); head.pass;)
        await run(async (round) => round.takeSwept((await sweep.next(head, cookiesAtOnce)).firsts), EXACT);
    },
    reader: () =>
      new StoredLinker(new Draft(tables, structuredClone(head.totals)), {
        model: rounds.model,
        settings,
        reach: EXACT,
        rulingsOf: (cookieId) => control.inForce(cookieId),
      }),
  };
  return rounds;
}

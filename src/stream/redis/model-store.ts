import { z } from 'zod';
import { TripstitchError } from '../../support/errors.js';
import { versionedJson } from '../kafka/records/versioned.js';
import { type RedisClient, redisError } from './connect.js';

const quality = z.object({
  precision: z.number(),
  recall: z.number(),
  f1: z.number(),
  averagePrecision: z.number(),
});
const census = z.object({ labelled: z.number(), anonymous: z.number() });

const catalogueSchema = z.object({
  /** The version that matchers use, and whether refits must leave it so. */
  current: z.string().optional(),
  pinned: z.boolean(),
  /** The versions that were current before, latest first. */
  earlier: z.array(z.string()),
  /** Newest first. */
  models: z.array(
    z.object({
      version: z.string(),
      method: z.string(),
      verified: z.boolean(),
      trainedAt: z.string(),
      quality,
      /** When `quality` was measured on this deployment. Without it, that is the model's own claim. */
      measuredAt: z.number().optional(),
      note: z.string(),
      /** How many it learnt from, if a trainer made it. */
      cookies: z.number().optional(),
    }),
  ),
  /** The last try at training, by whichever trainer, and what it had to work with. */
  lastRefit: z.object({ at: z.number(), outcome: z.string(), message: z.string(), census }).optional(),
});

export type Catalogue = z.infer<typeof catalogueSchema>;

const codec = versionedJson('the catalogue of models', 1, catalogueSchema);

/**
 * KEYS: the models, the lease. ARGV: the catalogue as read, the new one, the lease's holder or '',
 * a field to add or '', its value, then the fields to delete. Returns 'ok', 'changed' or 'no_lease'.
 */
const REPLACE = `
if ARGV[3] ~= '' and redis.call('GET', KEYS[2]) ~= ARGV[3] then return 'no_lease' end
if (redis.call('HGET', KEYS[1], 'catalogue') or '') ~= ARGV[1] then return 'changed' end
if ARGV[4] == '' then redis.call('HSET', KEYS[1], 'catalogue', ARGV[2])
else redis.call('HSET', KEYS[1], 'catalogue', ARGV[2], ARGV[4], ARGV[5]) end
for at = 6, #ARGV do redis.call('HDEL', KEYS[1], ARGV[at]) end
return 'ok'`;

/** KEYS: the lease. ARGV: the holder, the time in ms, where 0 gives it up. Returns 0 if another has it. */
const LEASE = `
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
if ARGV[2] == '0' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
return 1`;

const fieldOf = (version: string): string => `model:${version}`;
const rethrow = (error: unknown): never => {
  throw redisError(error);
};

/** Models and their catalogue. They share one hash, so a reader never sees half of a publication. */
export class ModelStore {
  private readonly key: string;
  private readonly leaseKey: string;

  constructor(
    private readonly client: RedisClient,
    prefix: string,
  ) {
    this.key = `${prefix}:{models}`;
    this.leaseKey = `${prefix}:{models}:lease`;
  }

  async catalogue(): Promise<Catalogue> {
    return this.parse(await this.field('catalogue'));
  }

  /** The model as JSON. */
  async text(version: string): Promise<string> {
    const text = await this.field(fieldOf(version));
    if (text !== '') return text;
    throw new TripstitchError(
      'TRIPSTITCH_MODEL_CORRUPT',
      `the model ${version} is missing from Redis; train it again`,
    );
  }

  /** Applies `change` atomically, storing `model` with it and deleting the models that it no longer lists. */
  async update(
    change: (catalogue: Catalogue) => Catalogue,
    { model, holder = '' }: { model?: { version: string }; holder?: string } = {},
  ): Promise<Catalogue> {
    for (;;) {
      const read = await this.field('catalogue');
      const before = this.parse(read);
      const after = change(before);
      const listed = new Set(after.models.map(({ version }) => version));
      const added =
        model && listed.has(model.version) ? [fieldOf(model.version), JSON.stringify(model)] : ['', ''];
      const dropped = before.models
        .filter(({ version }) => !listed.has(version))
        .map(({ version }) => fieldOf(version));
      const args = [read, codec.encode(after), holder, ...added, ...dropped];
      const result = await this.client.eval(REPLACE, 2, this.key, this.leaseKey, ...args).catch(rethrow);
      if (result === 'ok') return after;
      if (result === 'no_lease') {
        throw new TripstitchError('TRIPSTITCH_LEASE_LOST', "the trainer's lease ran out", {
          retryable: true,
        });
      }
    }
  }

  /** Takes or renews the trainer's lease, or with 0 gives it up. False if another trainer holds it. */
  async lease(holder: string, durationMs: number): Promise<boolean> {
    return (await this.client.eval(LEASE, 1, this.leaseKey, holder, durationMs).catch(rethrow)) === 1;
  }

  private async field(name: string): Promise<string> {
    return (await this.client.hget(this.key, name).catch(rethrow)) ?? '';
  }

  private parse(text: string): Catalogue {
    if (text === '') return { pinned: false, earlier: [], models: [] };
    try {
      return codec.decode(Buffer.from(text));
    } catch (cause) {
      if (cause instanceof TripstitchError && cause.code === 'TRIPSTITCH_FORMAT_TOO_NEW') throw cause;
      const message = `the catalogue of models is damaged: delete the Redis key ${this.key}, and the trainer starts anew`;
      throw new TripstitchError('TRIPSTITCH_MODEL_CORRUPT', message, { cause });
    }
  }
}

import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { Role, RoleContext } from '../context.js';
import { Loop } from '../loop.js';
import { Census, HEARTBEAT_MS } from './census.js';
import { Ledger } from './ledger.js';
import { LEDGER_NAME } from './linker/head.js';
import { POOL_LEDGER } from './pool-tables.js';

const MISSED_HEARTBEATS = 5;

/** A shared pool that nobody writes to would keep erased cookies, so matchers with a pool in memory delete it. */
export async function dropIfAbandoned({
  redis,
  settings,
  logger,
}: RoleContext<KafkaSettings>): Promise<void> {
  const pool = new Ledger(redis, settings.prefix, POOL_LEDGER);
  const census = new Census(await pool.heads());
  const inUse = census.count(({ at }) => Date.now() - at < MISSED_HEARTBEATS * HEARTBEAT_MS) > 0;
  if (census.epoch === undefined || inUse) return;
  await new Ledger(redis, settings.prefix, LEDGER_NAME).destroy();
  await pool.destroy();
  logger.info('deleted the shared pool, which no matcher uses');
}

export function watchForAbandoned(context: RoleContext<KafkaSettings>): Pick<Role, 'stop'> {
  const loop = new Loop('clean_up', context, () => dropIfAbandoned(context).then(() => HEARTBEAT_MS));
  loop.start();
  return loop;
}

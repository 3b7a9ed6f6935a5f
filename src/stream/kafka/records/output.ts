import { z } from 'zod';
import { BASES, type Basis, CHANGES, SOURCES } from '../../../linking/decisions.js';
import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { KafkaRecord, OutgoingRecord } from '../kafka.js';
import { topicsOf } from '../topics.js';
import {
  avroType,
  firstEventType,
  fitsFirstEvent,
  frame,
  type SchemaName,
  schemaText,
  unframe,
} from './avro.js';
import { SchemaRegistry } from './registry.js';
import { corrupt, refuseNewer } from './versioned.js';

/** Plain Avro has no room for a version, so it travels in a header. */
export const VERSION_HEADER = 'tripstitch-version';
const VERSION = 1;
const OPEN_BRACE = 0x7b;

// A field added to plain Avro would break its readers, so there the basis travels in a header. It also follows
// from the value alone: a link by an identifier opens its evidence with `PROOF`.
const BASIS_HEADER = 'tripstitch-basis';
const PROOF = { feature: 'proof', text: 'same identifier, of a type that counts as proof', contribution: 0 };

// The same goes for a cookie's history, and its exception to the rule for ids. Only release 0.1 leaves the latter out.
const EXCEPTION_HEADER = 'tripstitch-exception';
const NO_EXCEPTION = 'none';
const HISTORY_HEADER = 'tripstitch-history';

const matchEvent = z.object({
  matchId: z.string(),
  type: z.enum(['match', 'retraction']),
  cookieId: z.string(),
  matchedCookieId: z.string(),
  probability: z.number(),
  source: z.enum(SOURCES),
  basis: z.enum(BASES).optional(),
  verified: z.boolean(),
  revision: z.number(),
  modelVersion: z.string(),
  eventTime: z.number(),
  evidence: z.array(z.object({ feature: z.string(), text: z.string(), contribution: z.number() })),
});

const history = z.array(
  z.object({ travellerId: z.string(), validFrom: z.number(), validTo: z.number().nullable() }),
);

const travellerEvent = z.object({
  cookieId: z.string(),
  travellerId: z.string(),
  change: z.enum(CHANGES),
  previousTravellerId: z.string().nullable(),
  since: z.number(),
  eventTime: z.number(),
  /** The cookie's ids, oldest first, with the times of the decisions. Release 0.1 wrote none. */
  history: history.optional(),
});

/** See schemas/match.avsc. Times are whole milliseconds since the epoch. */
export type MatchEvent = z.infer<typeof matchEvent> & { basis: Basis };
/** See schemas/traveller.avsc. */
export type TravellerEvent = z.infer<typeof travellerEvent>;

export interface OutputEncoder {
  match(event: MatchEvent): OutgoingRecord;
  /** See `exceptionOf`. */
  traveller(event: TravellerEvent, exception?: string, isOld?: boolean): OutgoingRecord;
}

/** Encodes in one of our schemas: as JSON, as plain Avro, or as Avro framed with the registry's id. */
export async function createEncoder(
  name: SchemaName,
  target: { topic: string; format: 'avro' | 'json'; schemaRegistryUrl?: string },
): Promise<(key: string, value: object) => OutgoingRecord> {
  const { topic, format, schemaRegistryUrl } = target;
  const headers = { [VERSION_HEADER]: String(VERSION) };
  if (format === 'json') {
    return (key, value) => ({ topic, key, headers, value: Buffer.from(JSON.stringify(value)) });
  }
  const type = avroType(name);
  const registry = schemaRegistryUrl === undefined ? undefined : new SchemaRegistry(schemaRegistryUrl);
  const id = await registry?.idOf(topic, schemaText(name));
  return (key, value) => {
    const body = (
      id === undefined && name === 'event' && fitsFirstEvent(value) ? firstEventType() : type
    ).toBuffer(value);
    return { topic, key, headers, value: id === undefined ? body : frame(id, body) };
  };
}

/** With a Schema Registry this registers both schemas, and may fail with a retryable error. */
export async function createOutputEncoder(settings: KafkaSettings): Promise<OutputEncoder> {
  const topics = topicsOf(settings);
  const target = { format: settings.outputFormat, schemaRegistryUrl: settings.schemaRegistryUrl };
  const match = await createEncoder('match', { ...target, topic: topics.matches });
  const traveller = await createEncoder('traveller', { ...target, topic: topics.travellers });
  return {
    match(event) {
      const evidence = event.basis === 'identifier' ? [PROOF, ...event.evidence] : event.evidence;
      const record = match(event.matchId, { ...event, evidence });
      return { ...record, headers: { ...record.headers, [BASIS_HEADER]: event.basis } };
    },
    traveller(event, exception = NO_EXCEPTION, isOld = false) {
      const record = traveller(event.cookieId, event);
      const inHeader = settings.outputFormat === 'avro' && event.history;
      const own = {
        ...(!isOld && { [EXCEPTION_HEADER]: exception }),
        ...(inHeader && { [HISTORY_HEADER]: JSON.stringify(inHeader) }),
      };
      return { ...record, headers: { ...record.headers, ...own } };
    },
  };
}

type Readable = Pick<KafkaRecord, 'value' | 'headers'>;

function decode<Event>(
  name: SchemaName,
  shape: z.ZodType<Event>,
  { value, headers }: Readable,
): Event | null {
  if (value === null) return null;
  refuseNewer(`a ${name} event`, headers?.get(VERSION_HEADER)?.toString(), VERSION);
  try {
    // As an Avro length, the byte of a brace would be negative.
    if (value[0] === OPEN_BRACE) return shape.parse(JSON.parse(value.toString()));
    return shape.parse(avroType(name).fromBuffer(unframe(value)?.body ?? value));
  } catch {
    throw corrupt(`a ${name} event`);
  }
}

function basisOf({ source, probability, evidence }: z.infer<typeof matchEvent>): Basis {
  if (source === 'login') return 'login';
  if (evidence[0]?.feature === PROOF.feature) return 'identifier';
  return source === 'manual' || (source === 'traveller' && probability === 1) ? 'ruling' : 'behaviour';
}

/** Reads every output format, so the format may change in a running deployment. Null for a tombstone. */
export function decodeMatch(record: Readable): MatchEvent | null {
  const event = decode('match', matchEvent, record);
  return event && { ...event, basis: event.basis ?? basisOf(event) };
}

/** Null for a tombstone. */
export function decodeTraveller(record: Readable): TravellerEvent | null {
  const event = decode('traveller', travellerEvent, record);
  const header = record.headers?.get(HISTORY_HEADER);
  try {
    return event && header ? { ...event, history: history.parse(JSON.parse(header.toString())) } : event;
  } catch {
    throw corrupt('a traveller event');
  }
}

/** What a traveller event says to the next linker alone. */
export function exceptionOf({ headers }: Readable): { exception?: string; isOld?: boolean } {
  const exception = headers?.get(EXCEPTION_HEADER)?.toString();
  if (exception === undefined) return { isOld: true };
  return exception === NO_EXCEPTION ? {} : { exception };
}

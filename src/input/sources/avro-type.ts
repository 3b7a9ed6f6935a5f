import avro from 'avsc';
import { decimalOf } from '../events/binary.js';
import { dateOfDay, DAY_MS } from '../events/dates.js';
import { forDecoding, Respelled } from './avro-schema.js';

/** Ids are often longs, which must not be rounded. */
function exactLong(): avro.Type {
  return avro.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => {
      const value = bytes.readBigInt64LE();
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    },
    toBuffer: (value: number | string) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
    fromJSON: Number,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === 'number',
    compare: (a: number, b: number) => Math.sign(a - b),
  }) as avro.Type;
}

class CalendarDate extends avro.types.LogicalType {
  override _fromValue(days: number): string {
    return dateOfDay(days);
  }

  override _toValue(date: string): number {
    return Date.parse(date) / DAY_MS;
  }
}

/** As Parquet gives it: a time as a Date, and a wall clock's as text with no zone, to be read in the configured one. */
function timeType(perMillisecond: number, isLocal: boolean): typeof avro.types.LogicalType {
  return class extends avro.types.LogicalType {
    constructor(schema: avro.Schema) {
      super(schema, { typeHook: exactLong });
    }

    override _fromValue(count: number | string): Date | string | number {
      const time = new Date(
        typeof count === 'string' ? Number(BigInt(count) / BigInt(perMillisecond)) : count / perMillisecond,
      );
      // What is no time stays a number, and is refused as one.
      if (Number.isNaN(time.getTime())) return count;
      return isLocal ? time.toISOString().slice(0, -1) : time;
    }

    /** Nothing is written with this type. */
    override _toValue(): undefined {
      return undefined;
    }
  };
}

const TIME_TYPES = Object.fromEntries(
  Object.entries({ millis: 1, micros: 1e3, nanos: 1e6 }).flatMap(([unit, perMillisecond]) => [
    [`timestamp-${unit}`, timeType(perMillisecond, false)],
    [`local-timestamp-${unit}`, timeType(perMillisecond, true)],
  ]),
);

class Decimal extends avro.types.LogicalType {
  private readonly scale: number;

  constructor(schema: avro.Schema, options?: object) {
    super(schema, options);
    this.scale = (schema as { scale?: number }).scale ?? 0;
  }

  override _fromValue(bytes: Buffer): string | number {
    return decimalOf(bytes, this.scale);
  }

  /** Nothing is written with this type. */
  override _toValue(): undefined {
    return undefined;
  }
}

/** The type that decodes what was written with the last of the schemas, which may refer to those before it. */
export function writerType(schemas: avro.Schema[], primitives: Record<string, avro.Type> = {}): avro.Type {
  const long = exactLong();
  const options = {
    typeHook(schema: unknown) {
      const { type = schema, logicalType = '' } = schema as { type?: unknown; logicalType?: string };
      return type === 'long' && !Object.hasOwn(TIME_TYPES, logicalType) ? long : undefined;
    },
    registry: { ...primitives },
    logicalTypes: { date: CalendarDate, decimal: Decimal, respelled: Respelled, ...TIME_TYPES },
    // avsc's methods on a record would look like fields to the event reader.
    omitRecordMethods: true,
  };
  return schemas.map((schema) => avro.Type.forSchema(forDecoding(schema), options)).slice(-1)[0];
}

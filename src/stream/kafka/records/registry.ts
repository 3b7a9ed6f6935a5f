import { z } from 'zod';
import { messageOf, TripstitchError } from '../../../support/errors.js';
import type { SchemaId } from './avro.js';

const TIMEOUT_MS = 10_000;

const schemaAnswer = z.object({
  schema: z.string(),
  schemaType: z.string().default('AVRO'),
  references: z.array(z.object({ subject: z.string(), version: z.number() })).default([]),
});
const idAnswer = z.object({ id: z.number() });
const errorAnswer = z.object({ error_code: z.number(), message: z.string().default('') });
/** The registry's own codes for "no such subject, version, schema". Any other 404 is a wrong URL. */
const NOT_FOUND = [40401, 40402, 40403];

export interface RegisteredSchema {
  /** AVRO, JSON or PROTOBUF. */
  type: string;
  /** The schemas that it refers to, then itself. */
  texts: string[];
}

/** The few calls of Confluent's Schema Registry API that tripstitch needs. */
export class SchemaRegistry {
  private readonly base: string;
  private readonly headers: Record<string, string>;

  constructor(address: string) {
    const url = new URL(address);
    const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64');
    this.base = url.origin + url.pathname.replace(/\/$/, '');
    this.headers = {
      'content-type': 'application/vnd.schemaregistry.v1+json',
      ...(url.username === '' ? {} : { authorization: `Basic ${login}` }),
    };
  }

  /** Undefined if the registry says that it has no such id. */
  async schema(id: SchemaId): Promise<RegisteredSchema | undefined> {
    if (typeof id === 'string') return this.resolve(`/schemas/guids/${id}`);
    return id < 0 ? undefined : this.resolve(`/schemas/ids/${id}`);
  }

  /** The schema's id under a topic's subject. If it is there already, this needs no right to register. */
  async idOf(topic: string, schema: string): Promise<number> {
    const subject = `/subjects/${encodeURIComponent(`${topic}-value`)}`;
    const known = await this.call(idAnswer, subject, { schema });
    const answer = known ?? (await this.call(idAnswer, `${subject}/versions`, { schema }));
    if (answer === undefined) throw this.failure(`it did not register the schema of ${topic}`, false);
    return answer.id;
  }

  async ping(): Promise<void> {
    await this.call(z.array(z.string()), '/subjects');
  }

  private async resolve(path: string): Promise<RegisteredSchema | undefined> {
    const answer = await this.call(schemaAnswer, path);
    if (answer === undefined) return undefined;
    const texts: string[] = [];
    for (const { subject, version } of answer.references) {
      const referred = await this.resolve(`/subjects/${encodeURIComponent(subject)}/versions/${version}`);
      texts.push(...(referred?.texts ?? []));
    }
    return { type: answer.schemaType, texts: [...new Set([...texts, answer.schema])] };
  }

  private async call<Answer>(
    shape: z.ZodType<Answer>,
    path: string,
    body?: object,
  ): Promise<Answer | undefined> {
    let response: Response;
    let json: unknown;
    try {
      const request = body ? { method: 'POST', body: JSON.stringify(body) } : {};
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      response = await fetch(this.base + path, { ...request, headers: this.headers, signal });
      json = await response.json().catch(() => undefined);
    } catch (error) {
      throw this.failure(messageOf(error instanceof Error ? (error.cause ?? error) : error), true);
    }
    const answer = shape.safeParse(json);
    if (response.ok && answer.success) return answer.data;
    const refusal = errorAnswer.safeParse(json).data;
    if (refusal && NOT_FOUND.includes(refusal.error_code)) return undefined;
    // A registry that is too old for GUIDs has no such route, and a stray record must not hold up its partition.
    if (response.status === 404 && path.startsWith('/schemas/guids/'))
      return this.ping().then(() => undefined);
    // An incompatible or invalid schema stays so. All else may be mended while we wait.
    const isLasting = response.status === 409 || response.status === 422;
    throw this.failure(
      `HTTP ${response.status} ${refusal?.message ?? 'with an unexpected body'}`,
      !isLasting,
    );
  }

  private failure(reason: string, retryable: boolean): TripstitchError {
    const message = `cannot use the Schema Registry at ${this.base}: ${reason}; check --schema-registry-url`;
    return new TripstitchError('TRIPSTITCH_REGISTRY', message, { retryable });
  }
}

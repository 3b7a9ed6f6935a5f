/** The reading side of a store of named tables. Every call may be a round trip, so each takes many keys. */
export interface Tables {
  get(table: string, fields: readonly string[]): Promise<(Buffer | undefined)[]>;
  /** For tables in which a key has many strings. */
  members(table: string, keys: readonly string[], most: number): Promise<{ members: string[] }[]>;
}

/** Changes that are to be made all or nothing. */
export interface Writes {
  put(table: string, field: string, value: Buffer): unknown;
  delete(table: string, field: string): unknown;
  add(table: string, key: string, member: string): unknown;
  remove(table: string, key: string, member: string): unknown;
}

export interface Codec<Value> {
  /** Without a text, it gives the blank value. */
  decode(text: string | undefined, key: string): Value;
  /** Undefined for a value that is not worth keeping. */
  encode(value: Value, key: string): string | undefined;
}

/** The part of one table that has been loaded, with the changes that are yet to be written. */
export class Sheet<Value> {
  private readonly rows = new Map<string, { value: Value; text: string | undefined }>();
  private readonly edited = new Set<string>();

  constructor(
    private readonly tables: Tables,
    readonly name: string,
    private readonly codec: Codec<Value>,
  ) {}

  get size(): number {
    return this.rows.size;
  }

  async load(keys: Iterable<string>): Promise<void> {
    const missing = new Set<string>();
    for (const key of keys) if (!this.rows.has(key)) missing.add(key);
    if (missing.size === 0) return;
    const fields = [...missing];
    for (const [at, bytes] of (await this.tables.get(this.name, fields)).entries()) {
      const [key, text] = [fields[at], bytes?.toString()];
      if (!this.rows.has(key)) this.rows.set(key, { value: this.codec.decode(text, key), text });
    }
  }

  get(key: string): Value {
    const row = this.rows.get(key);
    if (row === undefined) throw new Error(`a row of ${this.name} was read before it was loaded`);
    return row.value;
  }

  /** The value, to be changed in place. */
  edit(key: string): Value {
    this.edited.add(key);
    return this.get(key);
  }

  flush(writes: Writes): void {
    for (const key of this.edited) {
      const text = this.codec.encode(this.get(key), key);
      if (text === this.rows.get(key)?.text) continue;
      if (text === undefined) writes.delete(this.name, key);
      else writes.put(this.name, key, Buffer.from(text));
    }
  }
}

import { Ints } from '../support/flat/columns.js';
import { IntLists } from '../support/flat/int-lists.js';
import { Names } from '../support/flat/names.js';

/** Texts that cookies may share, such as logins. Each has a number while any cookie holds it, and 0 stands for none. */
export class Shared {
  /** How many cookies hold any. */
  holderCount: number = 0;
  private readonly names = new Names();
  private readonly holders = new IntLists();
  /** By cookie: its first value, and any others. */
  private readonly firsts = new Ints();
  private readonly others = new IntLists();

  find(text: string | undefined): number {
    return this.names.find(text);
  }

  text(value: number): string {
    return this.names.text(value);
  }

  *all(): Generator<number> {
    for (let value = 1; value < this.names.end; value++) if (this.count(value) > 0) yield value;
  }

  count(value: number): number {
    return this.holders.length(value);
  }

  holdersOf(value: number): number[] {
    return this.holders.of(value);
  }

  /** The same without a copy, where a few may be enough. */
  *eachHolder(value: number): Generator<number> {
    const [page, start] = [this.holders.page(value), this.holders.start(value)];
    yield* page.subarray(start, start + this.count(value));
  }

  /** A cookie's first value. */
  of(cookie: number): number {
    return this.firsts.get(cookie);
  }

  allOf(cookie: number): number[] {
    return this.of(cookie) === 0 ? [] : [this.of(cookie), ...this.others.of(cookie)];
  }

  textOf(cookie: number): string | undefined {
    return this.names.textIfAny(this.of(cookie));
  }

  textsOf(cookie: number): string[] {
    return this.allOf(cookie).map((value) => this.text(value));
  }

  /** For a kind of which no cookie has more than one. */
  setOne(cookie: number, text: string | undefined): void {
    const before = this.of(cookie);
    const value = text === undefined ? 0 : this.names.ensure(text);
    if (value === before) return;
    if (value !== 0) this.holders.push(value, cookie);
    if (before !== 0) this.leave(before, cookie);
    this.holderCount += Number(value !== 0) - Number(before !== 0);
    this.firsts.set(cookie, value);
  }

  set(cookie: number, texts: readonly string[]): void {
    const before = this.allOf(cookie);
    if (before.length + texts.length === 0) return;
    const values = texts.map((text) => this.names.ensure(text));
    for (const value of values) if (!before.includes(value)) this.holders.push(value, cookie);
    for (const value of before) if (!values.includes(value)) this.leave(value, cookie);
    this.holderCount += Number(values.length > 0) - Number(before.length > 0);
    this.firsts.set(cookie, values.at(0) ?? 0);
    this.others.set(cookie, values.slice(1));
  }

  private leave(value: number, cookie: number): void {
    if (this.holders.drop(value, cookie) === 0) this.names.release(value);
  }
}

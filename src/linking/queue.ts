import { Bits } from '../support/flat/columns.js';
import type { Cookie } from './cookies.js';

/** The cookies that are yet to be grouped again. Those that were added last come first, so news never waits for a backlog. */
export class Queue {
  private readonly stack: Cookie[] = [];
  private readonly waiting = new Bits();

  get isEmpty(): boolean {
    const { stack } = this;
    while (stack.length > 0 && !this.has(stack[stack.length - 1])) stack.pop();
    return stack.length === 0;
  }

  has(cookie: Cookie): boolean {
    return this.waiting.has(cookie);
  }

  add(cookies: readonly Cookie[]): void {
    for (const cookie of cookies.toReversed()) {
      this.waiting.set(cookie, true);
      this.stack.push(cookie);
    }
  }

  drop(cookie: Cookie): void {
    this.waiting.set(cookie, false);
  }

  /** Call it after `isEmpty` has said no. */
  next(): Cookie {
    const cookie = this.stack.pop() as Cookie;
    this.drop(cookie);
    return cookie;
  }
}

import type { ClickEvent } from '../input/events/event.js';

export interface Conversion {
  /** Event time, in milliseconds since the epoch. */
  at: number;
  /** Negative for a refund. */
  value: number;
}

/** An event's conversion as its time and its value, in a form that reads well in an export. */
export function conversionTokens({ conversion, timestamp }: ClickEvent): string[] | undefined {
  return conversion === undefined ? undefined : [`${new Date(timestamp).toISOString()} ${conversion}`];
}

export function conversionOf(token: string): Conversion {
  const [time, value] = token.split(' ');
  return { at: Date.parse(time), value: Number(value) };
}

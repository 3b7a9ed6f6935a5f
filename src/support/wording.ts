const numbers = new Intl.NumberFormat('en');

/** A number with commas between its thousands. */
export function grouped(count: number): string {
  return numbers.format(count);
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

/** A number with a noun that takes a plain "s". */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

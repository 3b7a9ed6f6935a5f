const numbers = new Intl.NumberFormat('en');

export function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

/** A number with a noun that takes a plain "s". */
export function counted(count: number, noun: string): string {
  return `${numbers.format(count)} ${noun}${count === 1 ? '' : 's'}`;
}

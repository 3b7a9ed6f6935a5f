export function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

/** A number with a noun that takes a plain "s". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

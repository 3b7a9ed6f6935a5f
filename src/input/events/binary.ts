import { isUtf8 } from 'node:buffer';

/**
 * Bytes as text that loses none of them. Some writers store text as plain bytes, and that stays text. Sixteen
 * other bytes are spelled as a UUID, as other exports of the same id will be, and the rest in hexadecimal.
 */
export function textOfBytes(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const text = isUtf8(buffer) ? buffer.toString() : undefined;
  if (text !== undefined && !/^\p{Cc}|[^\P{Cc}\t\r\n]|\p{Cc}$/u.test(text)) return text;
  const hex = buffer.toString('hex');
  return bytes.length === 16 ? hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : hex;
}

/** A decimal's exact digits if it is whole, since it may be an id, and otherwise the nearest number. */
export function decimalOf(unscaled: Uint8Array | bigint | number, scale: number): string | number {
  const value =
    unscaled instanceof Uint8Array
      ? BigInt.asIntN(8 * unscaled.length, BigInt(`0x0${Buffer.from(unscaled).toString('hex')}`))
      : BigInt(unscaled);
  const unit = 10n ** BigInt(scale);
  return value % unit === 0n ? String(value / unit) : Number(`${value}e-${scale}`);
}

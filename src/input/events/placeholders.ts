/** Makes the test for ids that broken trackers give to everybody. `0` stands for any id of zeros, such as the nil UUID. */
export function placeholderTest(placeholders: readonly string[]): (id: string) => boolean {
  const known = new Set(placeholders.map((id) => id.toLowerCase()));
  const lengths = new Set(placeholders.map((id) => id.length));
  const zeros = known.has('0');
  return (id) =>
    (lengths.has(id.length) && known.has(id.toLowerCase())) ||
    (zeros && id.charCodeAt(0) === 48 && /^[0.-]+$/.test(id));
}

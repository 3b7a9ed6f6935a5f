import { DEFAULT_PLACEHOLDERS } from '../../settings/placeholders.js';

/** A template's variable that was never filled in: `{{id}}`, `${id}`, `%ID%`, `<id>`, `[id]` or `*|ID|*`. */
const TEMPLATE =
  /^(?:\{\{.*\}\}|[$#]\{.*\}|<%.*%>|(?:[{<[(]|%%?|\*\|)[a-z_][a-z_. -]*(?:[}>\])]|%%?|\|\*))$/i;

/** `not_logged_in`, `Not logged in` and `notLoggedIn` are one word. */
function fold(id: string): string {
  return id.toLowerCase().replace(/(?<=[a-z])[ _-](?=[a-z])/g, '');
}

/** The usual ones and the user's, less those that the user gives after a `!`. */
export function placeholdersWith(given: readonly string[]): string[] {
  const real = new Set(given.filter((id) => id.startsWith('!')).map((id) => fold(id.slice(1))));
  return [...DEFAULT_PLACEHOLDERS, ...given].filter((id) => !id.startsWith('!') && !real.has(fold(id)));
}

/** Makes the test for ids that broken trackers give to everybody. `0` stands for any id of zeros, such as the nil UUID. */
export function placeholderTest(given: readonly string[] = []): (id: string) => boolean {
  const placeholders = placeholdersWith(given);
  const known = new Set(placeholders.map(fold));
  const withDigits = new Set(placeholders.filter((id) => /\d/.test(id)).map((id) => id.length));
  const zeros = known.has('0');
  return (id) => {
    const first = id.charCodeAt(0);
    if (first === 48 && zeros && /^[0.-]+$/.test(id)) return true;
    if ((first < 48 || first === 60 || first === 91 || first === 123) && TEMPLATE.test(id)) return true;
    // Nearly every real id has a digit, and so is cleared without a look-up.
    const hasDigit = (first >= 48 && first <= 57) || /\d/.test(id);
    return (!hasDigit || withDigits.has(id.length)) && known.has(fold(id));
  };
}

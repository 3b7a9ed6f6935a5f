import { foldName } from './field-names.js';

/** `email=proof`, `deviceId=evidence:50` or `hotelCard=learn:3`: a type, its role, and the most cookies for one value. */
export const IDENTIFIER_RULE = /^([A-Za-z][\w -]*)=(proof|evidence|learn)(?::([2-9]|[1-9]\d{1,2}))?$/;

const MOST_COOKIES = 10;

export interface IdentifierRule {
  role: 'proof' | 'evidence' | 'learn';
  mostCookies: number;
}

/** Gives the rule of a folded type. */
export function identifierRules(given: readonly string[] = []): (type: string) => IdentifierRule {
  const rules = new Map<string, IdentifierRule>();
  for (const text of given) {
    const [, type, role, most = MOST_COOKIES] = IDENTIFIER_RULE.exec(text) ?? [];
    rules.set(foldName(type), { role: role as IdentifierRule['role'], mostCookies: Number(most) });
  }
  return (type) => rules.get(type) ?? { role: 'learn', mostCookies: MOST_COOKIES };
}

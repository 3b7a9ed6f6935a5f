import { z } from 'zod';

export const SCOPES = ['read', 'review', 'privacy'] as const;

export type Scope = (typeof SCOPES)[number];

const SCOPE = `(?:${SCOPES.join('|')})`;
const TOKEN = new RegExp(`^([\\w.@-]{1,64}):(${SCOPE}(?:\\+${SCOPE})*):([!-~]+)$`);

/** No message quotes the text, which holds a secret. */
const token = z
  .string()
  .regex(TOKEN, `expected NAME:SCOPE:SECRET, where SCOPE is ${SCOPES.join(', ')} or several joined by +`)
  .transform((text) => {
    const [, name, scopes, secret] = TOKEN.exec(text) as RegExpExecArray;
    const given = ['read', ...scopes.split('+')];
    return { name, scopes: SCOPES.filter((scope) => given.includes(scope)), secret };
  });

/** A list, or text with commas or white space between the tokens. Every scope includes `read`. */
export const namedTokens = z
  .union([z.array(z.string()), z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean))], {
    error: 'expected a list of NAME:SCOPE:SECRET',
  })
  .pipe(z.array(token).min(1, 'expected at least one token'))
  .refine(
    (tokens) => new Set(tokens.map(({ secret }) => secret)).size === tokens.length,
    'two tokens have the same secret',
  );

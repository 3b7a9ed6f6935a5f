import { unescape } from 'node:querystring';

/** Undoes percent-encoding. A `%` that starts no escape is ordinary text. */
export function percentDecode(text: string): string {
  return text.includes('%') ? unescape(text) : text;
}

/** Where the path starts: after the host, or at 0 if the URL has none. */
export function pathStart(url: string): number {
  const slash = url.indexOf('/');
  const hasHost = slash >= 0 && url[slash + 1] === '/' && (slash === 0 || url[slash - 1] === ':');
  if (!hasHost && !/^(?:[a-z\d-]{1,63}\.){1,8}(?!html?\b|php\b|aspx?\b)[a-z]{2,24}(?:[/?#:]|$)/i.test(url))
    return 0;
  let at = hasHost ? slash + 2 : 0;
  for (; at < url.length; at++) {
    const code = url.charCodeAt(at);
    if (code === 47 || code === 63 || code === 35) break;
  }
  return at;
}

/** The host in the part of a URL that comes before its path, in lower case. Empty if there is none. */
export function hostOf(start: string): string {
  return start
    .replace(/^[^/]*\/\/(?:.*@)?/s, '')
    .replace(/\.?(?::\d*)?$/, '')
    .toLowerCase();
}

// A token needs no code here: the browser asked for it to load the page, and sends it with every request.

/** A ruling may wait ten seconds for the linker. A status never waits, so its silence tells of an outage. */
const TIMEOUT_MS = { status: 4000, other: 20_000 };

async function request(name, query, options) {
  // Not relative, because fetch refuses the credentials that the page's own address may hold.
  const url = new URL(`v1/${name}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const signal = AbortSignal.timeout(TIMEOUT_MS[name] ?? TIMEOUT_MS.other);
  const response = await fetch(url, { ...options, signal }).catch(() => {
    throw Object.assign(new Error('the service does not answer'), { unanswered: true });
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  const message = body?.message ?? `the service gave no proper answer (HTTP ${response.status})`;
  throw Object.assign(new Error(message), { status: response.status, unanswered: !body });
}

export function get(name, query = {}) {
  return request(name, query);
}

export function post(name, body) {
  const headers = { 'content-type': 'application/json' };
  return request(name, {}, { method: 'POST', headers, body: JSON.stringify(body) });
}

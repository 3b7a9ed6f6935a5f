// A token needs no code here: the browser asked for it to load the page, and sends it with every request.

/** A ruling may wait ten seconds for the linker. A status never waits, so its silence tells of an outage. */
const TIMEOUT_MS = { 'v1/status': 4000, readyz: 4000, other: 20_000 };

function send(path, query, options) {
  // Not relative, because fetch refuses the credentials that the page's own address may hold.
  const url = new URL(`${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const signal = AbortSignal.timeout(TIMEOUT_MS[path] ?? TIMEOUT_MS.other);
  return fetch(url, { ...options, signal }).catch(() => {
    throw Object.assign(new Error('the service does not answer'), { unanswered: true });
  });
}

async function request(name, query, options) {
  const response = await send(`v1/${name}`, query, options);
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  const message = body?.message ?? `the service gave no proper answer (HTTP ${response.status})`;
  throw Object.assign(new Error(message), { status: response.status, code: body?.code, unanswered: !body });
}

export function get(name, query = {}) {
  return request(name, query);
}

export function post(name, body) {
  const headers = { 'content-type': 'application/json' };
  return request(name, {}, { method: 'POST', headers, body: JSON.stringify(body) });
}

/** Why the service is not ready, if it is not. It answers from memory even while Kafka or Redis is away. */
export async function whyNotReady() {
  const { ok, ...roles } = await (await send('readyz', {})).json().catch(() => ({}));
  if (ok !== false) return undefined;
  const failing = Object.entries(roles).filter(([, role]) => role?.ready === false);
  return failing.map(([name, { detail }]) => `${name}: ${detail}`).join('; ') || 'it is stopping';
}

// A token needs no code here: the browser asked for it to load the page, and sends it with every request.

async function request(path, options) {
  // Not relative, because fetch refuses the credentials that the page's own address may hold.
  const url = new URL(`v1/${path}`, location.origin + location.pathname);
  const response = await fetch(url, options).catch(() => {
    throw new Error('the service does not answer');
  });
  const body = await response.json().catch(() => ({ message: `HTTP ${response.status}` }));
  if (!response.ok) throw new Error(body.message);
  return body;
}

export function get(name, query = {}) {
  return request(`${name}?${new URLSearchParams(query)}`);
}

export function post(name, body) {
  return request(name, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
}

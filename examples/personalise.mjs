// Chooses the greeting of a first page, from the visitor's events so far.
//   node examples/personalise.mjs < events-of-one-cookie.jsonl
import { text } from 'node:stream/consumers';
import { createApiClient } from 'tripstitch';

const api = createApiClient({
  url: process.env.TRIPSTITCH_API_URL || 'http://127.0.0.1:8080',
  token: process.env.TRIPSTITCH_HTTP_TOKEN || undefined,
  // On a real page, allow only what the page can spare, such as 100 ms.
  timeoutMs: 5000,
});

async function greeting(events) {
  try {
    const [trip] = (await api.resolve({ events, minProbability: 0.9 })).trips;
    if (trip?.destination) return `Still thinking of ${trip.destination}?`;
  } catch (error) {
    // The page must not fail because the matcher is away.
    if (!error.retryable) throw error;
  }
  return 'Where would you like to go?';
}

console.log(await greeting((await text(process.stdin)).trim().split('\n')));

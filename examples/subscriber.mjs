// Keeps the current links in memory, and prints each change. Ctrl-C stops it.
// It finds Kafka as the commands do, through TRIPSTITCH_KAFKA_BROKERS and TRIPSTITCH_PREFIX.
//   node examples/subscriber.mjs
import { subscribeToMatches } from 'tripstitch';

/** @type {Map<string, import('tripstitch').MatchEvent>} The last event for a pair is the truth. */
const links = new Map();

const subscription = await subscribeToMatches((update) => {
  const before = links.get(update.matchId);
  if (update.type === 'match') {
    links.set(update.matchId, update);
    const { cookieId, matchedCookieId, probability, source } = update;
    console.log(`+ ${cookieId} ${matchedCookieId} ${probability.toFixed(2)} ${source}`);
  } else if (before) {
    // A retraction, or the tombstone that follows an erasure: either way, stop using the link.
    links.delete(before.matchId);
    console.log(`- ${before.cookieId} ${before.matchedCookieId}`);
  }
});

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => subscription.stop());
await subscription.done;

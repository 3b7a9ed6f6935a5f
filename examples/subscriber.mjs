// Keeps the current links in memory, and prints each change. Ctrl-C stops it.
//   node examples/subscriber.mjs
import { randomUUID } from 'node:crypto';
import kafkajs from 'kafkajs';
import { decodeMatch } from 'tripstitch';

const brokers = (process.env.TRIPSTITCH_KAFKA_BROKERS || '127.0.0.1:9092').split(',');
const topic = `${process.env.TRIPSTITCH_PREFIX || 'tripstitch'}.matches`;

/** @type {Map<string, import('tripstitch').MatchEvent>} The last event for a key is the truth. */
const links = new Map();

function apply({ key, value }) {
  const event = decodeMatch({ value });
  const before = links.get(String(key));
  if (event?.type === 'match') {
    links.set(event.matchId, event);
    const { cookieId, matchedCookieId, probability, source } = event;
    console.log(`+ ${cookieId} ${matchedCookieId} ${probability.toFixed(2)} ${source}`);
  } else if (before) {
    // A retraction, or the tombstone that follows an erasure: either way, stop using the link.
    links.delete(before.matchId);
    console.log(`- ${before.cookieId} ${before.matchedCookieId}`);
  }
}

const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.ERROR });
// The links are in memory, so each run is a new group that reads from the start.
// Matches are written in transactions, and those of an aborted one must not be read.
const consumer = kafka.consumer({
  groupId: `example-${randomUUID()}`,
  readUncommitted: false,
  allowAutoTopicCreation: false,
  maxWaitTimeInMs: 500,
});
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => consumer.disconnect());

await consumer.connect();
await consumer.subscribe({ topic, fromBeginning: true });
await consumer.run({ autoCommit: false, eachMessage: async ({ message }) => apply(message) });

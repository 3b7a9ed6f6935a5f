// Sends one traveller's visits, from a laptop and a phone, to a running tripstitch.
//   node examples/producer.mjs
import kafkajs from 'kafkajs';
import { avroType } from 'tripstitch';

const brokers = (process.env.TRIPSTITCH_KAFKA_BROKERS || '127.0.0.1:9092').split(',');
const topic = `${process.env.TRIPSTITCH_PREFIX || 'tripstitch'}.events`;

const hoursAgo = (hours) => Date.now() - hours * 3_600_000;
const laptop = { cookieId: 'example-laptop', browser: 'Firefox', os: 'Linux', city: 'Leeds', country: 'GB' };
const phone = { cookieId: 'example-phone', browser: 'Safari', os: 'iOS', city: 'Leeds', country: 'GB' };
// The trip is read from the URL.
const search = 'https://flights.example/search?from=MAN&to=LIS&adults=2';
const account = 'https://flights.example/account';
// Send a keyed hash of a login, never the login itself.
const userKey = '6f1c0a9d4be27358';

/** @type {import('tripstitch').ClickEvent[]} */
const events = [
  { ...laptop, timestamp: hoursAgo(20), url: search },
  { ...laptop, timestamp: hoursAgo(19), url: account, userKey },
  { ...phone, timestamp: hoursAgo(1), url: search },
  { ...phone, timestamp: hoursAgo(0), url: account, userKey },
];

const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.ERROR });
const producer = kafka.producer({
  createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  allowAutoTopicCreation: false,
});
await producer.connect();
try {
  // JSON.stringify(event) serves as a value too.
  const messages = events.map((event) => ({ key: event.cookieId, value: avroType('event').toBuffer(event) }));
  await producer.send({ topic, messages });
  console.log(`Sent ${events.length} events to ${topic}`);
} finally {
  await producer.disconnect();
}

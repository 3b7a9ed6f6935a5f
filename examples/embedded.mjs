// Matches in your own process, with no Kafka or Redis.
//   tripstitch simulate --people 1000 > events.jsonl
//   tripstitch train events.jsonl --out model
//   node examples/embedded.mjs model < events.jsonl
import { createInterface } from 'node:readline';
import { EmbeddedMatcher, readModel } from 'tripstitch';

const matcher = await EmbeddedMatcher.create(await readModel(process.argv[2] ?? 'model'));

for await (const line of createInterface({ input: process.stdin })) {
  const outcome = matcher.add(line);
  if (outcome.kind === 'refused') console.error(`refused: ${outcome.message}`);
}

// In a server, call this every few seconds: it matches what has changed since the last call.
for (const { cookieId, matchedCookieId, probability, source } of matcher.settle().matches) {
  const why = matcher.explain(cookieId, matchedCookieId)?.evidence[0]?.text;
  console.log(JSON.stringify({ cookieId, matchedCookieId, probability, source, why }));
}

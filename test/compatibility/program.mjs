// A program written against the first release. The fixtures hold what it gave there, so adapt it only by an
// upgrade step that CHANGELOG.md gives.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from 'commander';

const load = (root, file) => import(pathToFileURL(join(root, 'dist', file)).href);

async function filled(root, modelText, events) {
  const { EmbeddedMatcher, parseModel } = await load(root, 'index.js');
  const matcher = await EmbeddedMatcher.create(parseModel(modelText), { maxTravellerCookies: 25 });
  for (const event of events) matcher.add(JSON.stringify(event), 1000);
  return { matcher, changes: matcher.settle() };
}

/** Rows of two cookies and their score. Without `pairs`, it takes some cookies and their candidates. */
export async function scorePairs(root, modelText, events, pairs) {
  const { matcher } = await filled(root, modelText, events);
  pairs ??= [...new Set(events.map(({ cookieId }) => cookieId))]
    .slice(0, 30)
    .flatMap((cookieId) => matcher.candidates(cookieId, 4).map((other) => [cookieId, other.cookieId]));
  return pairs.map(([a, b]) => [a, b, matcher.explain(a, b).score]);
}

/** Uses every export and method. What hangs on a probability is given by its type or its field names. */
export async function useLibrary(root, modelText) {
  const { avroType, matchId, readModel, TripstitchError } = await load(root, 'index.js');
  const visit = (cookieId, minute, more) => ({ cookieId, timestamp: 1.74e12 + minute * 60_000, ...more });
  const events = [
    visit('a', 0, { userKey: 'kim', url: 'https://fly.example/?from=MAN&to=LIS' }),
    visit('b', 1, { userKey: 'kim', url: 'https://fly.example/?from=MAN&to=LIS' }),
    visit('c', 90_000, { userKey: 'lee', city: 'Oslo' }),
    visit('d', 190_000, { city: 'Lima' }),
  ];
  const { matcher, changes } = await filled(root, modelText, events);
  const fields = (value) => Object.fromEntries(Object.entries(value).map(([key, one]) => [key, typeof one]));
  const { travellerId } = matcher.membership('b');
  const { cookieId, events: counted, firstSeen, lastSeen, bags } = matcher.profile('a');
  const result = {
    matches: changes.matches,
    memberships: changes.memberships.toSorted((one, other) => one.cookieId.localeCompare(other.cookieId)),
    members: matcher.members(travellerId),
    pairs: matcher.pairsOf('a'),
    profile: { cookieId, counted, firstSeen, lastSeen, sites: [...bags.site] },
    verdicts: [matcher.verdict('a', 'b'), matcher.verdict('a', 'c').reason],
    explanation: fields(matcher.explain('a', 'b')),
    evidence: fields(matcher.explain('a', 'b').evidence[0]),
    candidate: fields(matcher.candidates('a', 1)[0]),
    model: [matcher.model.version, matcher.threshold],
    outcomes: ['{', visit('undefined', 0), visit('e', 0, { consent: false })].map(
      (one) => matcher.add(one).kind,
    ),
    matchId: matchId('b', 'a'),
    avro: avroType('event').toBuffer(events[0]).toString('hex'),
    error: await readModel('no-such-model').catch((error) => [error instanceof TripstitchError, error.code]),
  };
  matcher.rule({ kind: 'link', cookieId: 'c', otherCookieId: 'd' });
  Object.assign(result, { ruled: matcher.settle().matches, corrections: matcher.rulings('d') });
  matcher.forget('b');
  const { retractions, removed } = matcher.settle();
  Object.assign(result, { retractions, removed, held: [matcher.size, matcher.waiting] });
  matcher.expire(2000);
  return JSON.parse(JSON.stringify({ ...result, expired: matcher.size }));
}

/** The names that a release offers: exports, types, commands with their arguments and flags, and settings. */
export async function surfaceOf(root) {
  const program = new Command('tripstitch');
  for (const file of await readdir(join(root, 'dist/cli/commands')))
    if (file.endsWith('.js')) (await load(root, `cli/commands/${file}`)).register(program);
  const describe = (command, name) => [
    {
      name,
      leastArguments: command.registeredArguments.filter(({ required }) => required).length,
      mostArguments: command.registeredArguments.length,
      flags: command.options.map(({ long, required }) => `${long}${required ? ' VALUE' : ''}`),
      mandatory: command.options.filter(({ mandatory }) => mandatory).map(({ long }) => long),
    },
    ...command.commands.flatMap((child) => describe(child, `${name} ${child.name()}`)),
  ];
  const settings = await (await load(root, 'settings/catalogue.js')).allSettings();
  const declared = await readFile(join(root, 'dist/index.d.ts'), 'utf8');
  return {
    exports: Object.keys(await load(root, 'index.js')),
    declarations: [...declared.matchAll(/(\w+)(?=,| \})/g)].map(([name]) => name),
    commands: describe(program, 'tripstitch'),
    defaults: Object.fromEntries(
      Object.entries(settings).map(([key, schema]) => [key, schema.safeParse(undefined).data ?? null]),
    ),
  };
}

/** Each of tripstitch's metrics with its type, and each of its series with the names of its labels. */
export function metricsIn(text) {
  const names = text.split('\n').flatMap((line) => {
    if (line.startsWith('# TYPE tripstitch_')) return line.slice('# TYPE '.length);
    if (!line.startsWith('tripstitch_')) return [];
    const labels = [...line.matchAll(/(\w+)="/g)].map(([, label]) => label);
    return labels.map((label) => `${/^\w+/.exec(line)[0]}{${label}}`);
  });
  return [...new Set(names)].sort((a, b) => a.localeCompare(b));
}

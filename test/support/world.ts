import { pino } from 'pino';
import { Registry } from 'prom-client';
import { afterAll } from 'vitest';
import { EmbeddedMatcher } from '../../src/library/embedded-matcher.js';
import type { ClickEvent } from '../../src/input/events/event.js';
import { createHttpServer, type HttpDependencies, type HttpServer } from '../../src/api/http/server.js';
import { profilesOf, simulate } from '../../src/evaluation/simulation/simulate.js';
import { cachedModel } from './models.js';

const servers: HttpServer[] = [];
afterAll(() => Promise.all(servers.map((server) => server.close())));

export const SECRET = 'a-secret-for-these-tests';
const SIZE = { seed: 3, people: 300, days: 30 };

/** A crowd, against which rare things count as rare. */
export function background() {
  return simulate(SIZE).events;
}

export function smallModel(events = background()) {
  return cachedModel('small', profilesOf(events));
}

/** A small simulated clickstream, matched in memory by a model trained on it. */
export async function createWorld() {
  const simulation = simulate(SIZE);
  const model = await smallModel(simulation.events);
  const matcher = await EmbeddedMatcher.create(model, { userKeySecret: SECRET });
  const { directory } = matcher;
  function add(events: readonly unknown[]) {
    for (const event of events) matcher.add(event);
    matcher.settle();
  }
  add(simulation.events);
  return { ...simulation, model, matcher, directory, add };
}

/** The same directory, but for these methods. */
export function overriding<Base extends object>(directory: Base, methods: object): Base {
  return Object.assign(Object.create(directory), methods);
}

/** Serves on a free port until the test file ends. */
export async function serve(dependencies: Partial<HttpDependencies> = {}, settings = {}) {
  const logged: string[] = [];
  const server = createHttpServer({
    settings: { httpHost: '127.0.0.1', httpPort: 0, ...settings },
    registry: new Registry(),
    logger: pino({}, { write: (line) => logged.push(line) }),
    live: () => ({ ok: true }),
    ready: () => ({ ok: true }),
    synthetic: true,
    ...dependencies,
  });
  servers.push(server);
  return { url: `http://127.0.0.1:${new URL(await server.listen()).port}`, logged };
}

const DAY_MS = 86_400_000;
let visits = 0;

/**
 * A visit by a made-up person, from 0 to 25, whose town, phone, site and trip nobody else has. A sound
 * model links the cookies of one such person, and keeps those of two apart.
 */
export function visit(person: number, cookieId: string, fields: Partial<ClickEvent> = {}): ClickEvent[] {
  const letter = String.fromCharCode(65 + person);
  const departure = Date.UTC(2025, 2, 1 + 41 * person);
  const [departureDate, returnDate] = [departure, departure + (5 + person) * DAY_MS].map((time) =>
    new Date(time).toISOString().slice(0, 10),
  );
  const [origin, destination] = [`Q${letter}A`, `Q${letter}B`];
  const start = Date.UTC(2025, 0, 20, 5 * person) + visits++ * 300_000;
  return [1, 2, 3].map((searchLevel) => ({
    cookieId,
    timestamp: start + searchLevel * 60_000,
    url: `https://${letter}.example/${origin}-${destination}/${departureDate}/${returnDate}`,
    userAgent: `Mozilla/5.0 (Linux; Android 14; Phone${letter}) AppleWebKit/537.36 Chrome/${100 + person}.0 Mobile`,
    browser: `Browser ${letter}`,
    os: `System ${letter}`,
    city: `Town ${letter}`,
    country: `Q${letter}`,
    language: `q${letter.toLowerCase()}`,
    searchLevel,
    origin,
    destination,
    departureDate,
    returnDate,
    passengers: 2 + (person % 4),
    cabin: 'economy',
    ...fields,
  }));
}

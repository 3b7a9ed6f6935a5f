import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createEventReader } from '../../src/input/sources/reader.js';
import { SHAPES } from './url-shapes.js';

const FIELDS = ['origin', 'destination', 'departureDate', 'returnDate', 'passengers', 'cabin'];

function tripReader(settings = {}) {
  const reader = createEventReader(settings);
  return (url, timestamp = '2025-03-01T10:00:00Z', stated = {}) => {
    const outcome = reader.read({ cookieId: 'c1', timestamp, url, ...stated });
    if (outcome.kind !== 'event') throw new Error(outcome.kind);
    return FIELDS.map((field) => String(outcome.event[field] ?? '').replace(/^2025-/, '')).join('|');
  };
}

test.each(SHAPES)('reads $path', ({ path, answer }) => {
  expect(tripReader()(`https://www.site.example${path}`)).toBe(answer);
});

test('stated fields win, and absent ones come from the URL', () => {
  const read = tripReader();
  const url = 'https://a.example/flights/LHR-JFK/2025-03-15/2025-03-20/2adults?cabin=first';
  expect(read(url, undefined, { origin: 'LON', passengers: 1 })).toBe('LON|JFK|03-15|03-20|1|first');
  const whole = { origin: 'LON', destination: 'NYC', departureDate: '2025-04-01', passengers: 1 };
  expect(read(url, undefined, whole)).toBe('LON|NYC|04-01||1|first');
});

describe('day and month', () => {
  const url = (date, site = 'a.example') => `https://${site}/search?from=LHR&to=JFK&depart=${date}`;

  test('are left out when either order would do', () => {
    const outcome = createEventReader().read({
      cookieId: 'c1',
      timestamp: '2025-03-01',
      url: url('04/05/2025'),
    });
    expect(outcome).toMatchObject({
      event: { origin: 'LHR', departureDate: undefined },
      notes: ['ambiguous_url_date'],
    });
  });

  test('follow the time of the event when one order is in the past', () => {
    expect(tripReader()(url('01/06/2025'))).toBe('LHR|JFK|06-01|||');
    expect(tripReader()(url('06/01/2025'))).toBe('LHR|JFK|06-01|||');
  });

  test("follow the site's other URLs, and no other site's", () => {
    const read = tripReader();
    read(url('25/05/2025'));
    read(url('05/25/2025', 'b.example'));
    expect(read(url('04/05/2025'))).toBe('LHR|JFK|05-04|||');
    expect(read(url('04/05/2025', 'b.example'))).toBe('LHR|JFK|04-05|||');
    expect(read(url('04/05/2025', 'c.example'))).toBe('LHR|JFK||||');
  });

  test('are not swapped to bring an old link into the future', () => {
    const read = tripReader();
    read(url('05/25/2025'));
    expect(read(url('01/06/2025'))).toBe('LHR|JFK|01-06|||');
  });

  test('are learnt for each locale of a site, and left out on a site that mixes them', () => {
    const read = tripReader();
    read(url('05/25/2025', 'a.example/en-us'));
    expect(read(url('04/05/2025', 'a.example/en-gb'))).toBe('LHR|JFK||||');
    read(url('05/25/2025'));
    read(url('25/05/2025'));
    expect(read(url('04/05/2025'))).toBe('LHR|JFK||||');
  });

  test('are right or absent, in any spelling and for any trip', () => {
    const spellings = [
      'DD/MM/YYYY',
      'MM/DD/YYYY',
      'DD.MM.YYYY',
      'MM-DD-YY',
      'YYMMDD',
      'DDMMYY',
      'DDMMYYYY',
      'YYYYMMDD',
    ];
    const trips = fc.array(fc.record({ lead: fc.nat(360), stay: fc.option(fc.nat(30)) }), { minLength: 1 });
    const property = fc.property(
      fc.constantFrom(...spellings),
      fc.nat(3000),
      trips,
      (spelling, today, searches) => {
        const reader = createEventReader();
        const iso = (day) => new Date(Date.UTC(2022, 0, 1 + today + day)).toISOString().slice(0, 10);
        const spell = (date) =>
          spelling
            .replace('YYYY', date.slice(0, 4))
            .replace('YY', date.slice(2, 4))
            .replace('MM', date.slice(5, 7))
            .replace('DD', date.slice(8));
        for (const { lead, stay } of searches) {
          const back = stay === null ? undefined : iso(lead + stay);
          const address = url(spell(iso(lead))) + (back ? `&return=${spell(back)}` : '');
          const { event, notes } = reader.read({ cookieId: 'c1', timestamp: iso(0), url: address }) as any;
          expect([event.departureDate, event.returnDate]).toEqual(
            notes ? [undefined, undefined] : [iso(lead), back],
          );
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

describe('site rules', () => {
  const siteRules = {
    'a.example': {
      dateOrder: 'mdy',
      parameters: { origin: 'p1', destination: 'p2', departureDate: 'p3', passengers: ['big', 'small'] },
    },
    'b.example': {
      patterns: ['/go/{destination}~{origin}/{departureDate}/x{passengers}'],
      generalRules: false,
    },
  };

  test('name parameters for a domain and its subdomains, beside the general rules', () => {
    const url =
      'https://www.a.example/x?p1=lhr&p2=JFK&p3=04/05/2025&big=2&small=1&from=AMS&to=CDG&cabin=first';
    expect(tripReader({ siteRules })(url)).toBe('LHR|JFK|04-05||3|first');
  });

  test('give patterns, and can turn the general rules off', () => {
    const read = tripReader({ siteRules });
    expect(read('https://b.example/go/JFK~LHR/15/03/2025/x2?cabin=first')).toBe('LHR|JFK|03-15||2|');
    expect(read('https://b.example/flights/LHR-JFK/2025-03-15')).toBe('|||||');
  });

  test('that make no sense are refused by name', () => {
    expect(() => tripReader({ siteRules: { 'a.example': { patterns: ['/{town}'] } } })).toThrow(
      /a\.example.*origin/,
    );
    expect(() => tripReader({ siteRules: { 'a.example': { patterns: ['/{origin}/{origin}'] } } })).toThrow(
      /once/,
    );
  });
});

test('any URL gives an event whose trip is well formed', () => {
  const pieces = fc.constantFrom(
    ...SHAPES.flatMap(({ path }) => path.split(/(?=[/?&=#,])/)),
    '%',
    '%zz',
    '__proto__',
    '=constructor',
    '\ud800',
  );
  const reader = createEventReader();
  const property = fc.property(
    fc.array(fc.oneof(pieces, pieces, pieces, fc.string()), { maxLength: 30, size: 'max' }),
    (parts) => {
      const { event } = reader.read({
        cookieId: 'c1',
        timestamp: '2025-03-01',
        url: `https://a.example/${parts.join('')}`,
      }) as any;
      const dates = [event.departureDate, event.returnDate].filter(Boolean);
      expect(dates.map((date) => new Date(date).toISOString().slice(0, 10))).toEqual(
        dates.toSorted((a, b) => a.localeCompare(b)),
      );
      expect(Number.isInteger(event.passengers ?? 1)).toBe(true);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

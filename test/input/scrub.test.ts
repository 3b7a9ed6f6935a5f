import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Scrubber } from '../../src/input/events/scrub.js';
import { scrubDeadLetter } from '../../src/input/sources/dead-letter.js';
import { createEventReader } from '../../src/input/sources/reader.js';
import { SHAPES } from './url-shapes.js';

const HOST = 'https://a.example';
const base64 = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

const PERSONAL = [
  ['/?email=ann@mail.example&from=LHR', '/?email=redacted&from=LHR'],
  ['/?u=ann%40mail.example&from=LHR', '/?u=redacted&from=LHR'],
  ['/?u=ann%2540mail.example', '/?u=redacted'],
  ['/?u=ann%2Btrips%40mail.example&x=foo%bar', '/?u=redacted&x=foo%bar'],
  ['/account/ann.lee@mail.example/trips', '/account/redacted/trips'],
  ['/#/welcome?who=ann@mail.example', '/#/welcome?who=redacted'],
  ['/?em%61il=5d41402abc4b2a76', '/?em%61il=redacted'],
  ['/?phone=07700900123&mobile=1', '/?phone=redacted&mobile=1'],
  ['/?n=%2B447700900123', '/?n=redacted'],
  ['/?n=+44+7700+900123', '/?n=redacted'],
  ['/?n=212-555-0123', '/?n=redacted'],
  ['/?n=06%2012%2034%2056%2078', '/?n=redacted'],
  ['/call/tel:2125550123', '/call/tel:redacted'],
  [
    '/?firstName=Ann&LAST_NAME_1=Lee&hotelName=Ritz',
    '/?firstName=redacted&LAST_NAME_1=redacted&hotelName=Ritz',
  ],
  ['/?passengers%5B0%5D%5Bname%5D=Ann+Lee&name=Ann', '/?passengers%5B0%5D%5Bname%5D=redacted&name=redacted'],
  [
    '/?pnr=X7K2QP&bookingRef=abc&confirmation_number=12345',
    '/?pnr=redacted&bookingRef=redacted&confirmation_number=redacted',
  ],
  ['/?ref=X7K2QP', '/?ref=redacted'],
  ['/manage-booking/X7K2QP/Lee?lang=en', '/manage-booking/redacted/redacted?lang=en'],
  ['/checkin/Lee/X7K2QP', '/checkin/redacted/redacted'],
  ['/#/trips/details/QWERTY/seats', '/#/trips/details/redacted/seats'],
  ['/find/lastname/Lee/step/2', '/find/lastname/redacted/step/2'],
  ['/users/ann.lee/saved', '/users/redacted/saved'],
  ['/reset-password/9f8e7d6c5b4a39281706', '/reset-password/redacted'],
  ['/#access_token=abc&state=1', '/#access_token=redacted&state=1'],
  ['/?password=a;b&api_key=k&token=t', '/?password=redacted&api_key=redacted&token=redacted'],
  ['/page;jsessionid=A1B2C3?from=LHR', '/page;jsessionid=redacted?from=LHR'],
  ['/#from=LHR;surname=Lee;to=JFK', '/#from=LHR;surname=redacted;to=JFK'],
  [`/?t=${base64({ alg: 'none' })}.${base64({ sub: 1 })}.c2ln`, '/?t=redacted'],
  [`/?state=${base64({ lastName: 'Lee' })}`, '/?state=redacted'],
  ['/?next=/find?pnr=X7K2QP', '/?next=/find?pnr=redacted'],
  ['/?next=%2Ffind%3Fpnr%3DX7K2QP%26to%3DJFK', '/?next=%2Ffind%3Fpnr%3Dredacted%26to%3DJFK'],
  ['/?next=%2Fbooking%2FX7K2QP', '/?next=%2Fbooking%2Fredacted'],
  ['/?d={"surname":"Lee","to":"JFK"}', '/?d={"surname":"redacted","to":"JFK"}'],
  ['/?address=Rose+Cottage&zip=90210&postal_code=x', '/?address=redacted&zip=redacted&postal_code=redacted'],
  ['/?q=12+Acacia+Ave,+Leeds+LS1+4AP', '/?q=redacted,+Leeds+redacted'],
  ['/?q=9%20Elm%20St%2C%20Salem%2C%20MA%2001970', '/?q=redacted%2C%20Salem%2C%20MA%20redacted'],
  ['/?q=Hauptstraße+5,+10115+Berlin', '/?q=redacted,+redacted+Berlin'],
  [
    '/?userId=7&ajs_uid=7&customer_id=7&adults=7',
    '/?userId=redacted&ajs_uid=redacted&customer_id=redacted&adults=7',
  ],
  ['/?member=1042&customer=new', '/?member=redacted&customer=new'],
  [`/u/${btoa('ann.l@mail.example')}/x`, '/u/redacted/x'],
  ['/members/1042/trips', '/members/redacted/trips'],
  ['/?_sp=c9.1741944590000.s1.bS03.YWly.web', '/?_sp=redacted'],
  [`/?e=${btoa('ann@mail.example')}&to=JFK`, '/?e=redacted&to=JFK'],
  ['/?d=to:JFK,lastName:Lee', '/?d=to:JFK,lastName:redacted'],
];

const HARMLESS = [
  '/?sid=ec37a49dc484&gclid=Cj0KCQjw1234567890abcdef&utm_medium=email&aid=304142&hotelId=1234567890',
  '/?ref=home&code=SUMMER&mobile=true&cityName=Paris&promoCode=X7K2QP&ts=1736121696000',
  '/maps/@48.8566,2.3522,12z?ll=+48.856613,+2.352222',
  '/img/logo@2x.png?q=hotels+20250315&t=2025-03-15T10:00:00+01:00',
  '/booking/select-flight/KRK/CTA/2025-03-15?x=foo%bar&__proto__=1',
  '/flights/SIN-OTP/2025-03-15/otp/pin/250315?legs=OTP:20250315',
  '/booking/step2/passengers/details',
  '/trips/10-best-beaches/login/help',
  '/hotel/0c9a6b1e-7d0f-4c58-9a55-3f1f6f0f2b11/rooms',
  '/account/address/new?hotelAddress=Kirkgate&q=7+day+road+trip&near=2+nights+St+Lucia',
  '/?q=LHR+2025-04-15+one+way&p=2+Bedroom+Flat+Close+to+Beach&r=Room+for+2+at+Times+Square',
  '/search/guests/2/passengers/3?blob=YWlyLmV4YW1wbGUvc2VhcmNo',
  ...SHAPES.map(({ path }) => path),
];

describe('URLs', () => {
  const scrubber = new Scrubber();

  test.each(PERSONAL)('%s', (path, scrubbed) => {
    expect(scrubber.url(HOST + path)).toBe(HOST + scrubbed);
    expect(scrubber.url(HOST + scrubbed)).toBe(HOST + scrubbed);
  });

  test('without personal data are left exactly as they are', () => {
    expect(HARMLESS.map((path) => scrubber.text(HOST + path))).toEqual(HARMLESS.map((path) => HOST + path));
  });

  test('lose a user and password before the host', () => {
    expect(scrubber.url('https://ann:p@ss@a.example/x')).toBe('https://a.example/x');
  });

  test('that the quick screen clears are never ones that scrubbing would change', () => {
    const pieces = [...PERSONAL.map(([path]) => path), ...HARMLESS.slice(0, 30)].flatMap((path) =>
      path.split(/([/?&=#,:;])/),
    );
    const paths = fc
      .array(fc.constantFrom(...pieces), { maxLength: 10 })
      .map((parts) => `${HOST}/${parts.join('')}`);
    const property = fc.property(paths, (url) => {
      expect(scrubber.url(url)).toBe(scrubber.text(url));
    });
    fc.assert(property, { seed: 1, numRuns: 5000 });
  });

  test('lose an email under any number of encodings', () => {
    const property = fc.property(fc.stringMatching(/^[a-z][a-z.]{0,9}$/), fc.nat(8), (name, layers) => {
      let url = `${HOST}/?x=${name}zq@mail.example`;
      for (let layer = 0; layer < layers; layer++) url = `${HOST}/go?next=${encodeURIComponent(url)}`;
      expect(scrubber.url(url)).not.toContain('zq');
    });
    fc.assert(property, { seed: 1 });
  });
});

test('events lose personal attributes, and the parameters that the user names', () => {
  const attributes = {
    email: 'x',
    note: 'write to ann@mail.example',
    Phone: '07700 900123',
    who: 'ann@mail.example',
    tier: 'gold',
    crm: '7',
  };
  const record = {
    cookieId: 'c1',
    timestamp: '2025-03-01',
    url: `${HOST}/?crm=7&to=ann@mail.example`,
    attributes,
  };
  const { event, notes } = createEventReader({ personalParameters: ['CRM'] }).read(record) as any;
  expect(event.attributes).toEqual({ note: 'write to redacted', tier: 'gold' });
  expect([event.url, event.destination, notes]).toEqual([
    `${HOST}/?crm=redacted&to=redacted`,
    undefined,
    ['scrubbed'],
  ]);
});

describe('any field', () => {
  const read = (fields): any =>
    createEventReader().read({ cookieId: 'c1', timestamp: '2025-03-01', ...fields });

  test.each([
    'site',
    'userAgent',
    'device',
    'city',
    'productName',
    'origin',
    'destination',
    'cabin',
    'eventId',
  ])('%s loses an e-mail address and the user id', (field) => {
    for (const text of ['Zq@mail.example', 'for Zq@mail.example', 'for Zq-1042']) {
      const { event } = read({ userId: 'Zq-1042', [field]: text });
      expect(JSON.stringify(event)).not.toContain('Zq');
    }
  });

  test('loses a street address and a postcode', () => {
    const attributes = {
      address: 'Rose Cottage',
      postcode: 'x',
      user_id: '7',
      note: 'at 3 rue de la Paix',
      meal: 'KSML',
    };
    const { event } = read({ origin: '221B Baker Street', destination: 'LS1 4AP', attributes });
    expect(event).toMatchObject({ origin: undefined, destination: undefined });
    expect(event.attributes).toEqual({ note: 'at redacted', meal: 'KSML' });
  });

  test('loses the user id under any name and encoding', () => {
    const userId = 'Zq 1042';
    const url = `${HOST}/p/Zq%201042?a=${btoa(userId)}&b=Zq%2010420&to=JFK`;
    expect(read({ userId, url, attributes: { crm: userId } }).event).toMatchObject({
      url: `${HOST}/p/redacted?a=redacted==&b=Zq%2010420&to=JFK`,
      attributes: undefined,
    });
  });

  test.each(['2', '1042', 'LHR'])('is not harmed by equalling the short id %s', (userId) => {
    const fields = { url: `${HOST}/?x=${userId}`, destination: userId, attributes: { rooms: userId } };
    expect(read({ userId, ...fields }).event).toMatchObject(fields);
  });

  test('that stands for the cookie is no cookie if it is an e-mail address', () => {
    expect(read({ cookieId: 'ann@mail.example' }).reason).toBe('no_cookie');
  });
});

describe('dead letters', () => {
  const scrub = (text, settings = {}) => scrubDeadLetter(Buffer.from(text), settings).toString();

  test('keep all but their personal data, down to the digits of an id', () => {
    const record =
      '{"cookieId":12345678901234567890, "url":"https:\\/\\/a.example\\/?pnr=X7K2QP","attributes":{"phone":7700900123}}';
    expect(scrub(record)).toBe(
      '{"cookieId":12345678901234567890, "url":"https://a.example/?pnr=redacted","attributes":{"phone":"redacted"}}',
    );
  });

  test('are scrubbed when cut short at any point', () => {
    const record = JSON.stringify({
      cookieId: 'c1',
      traits: { lastName: { string: 'Zq' }, ip: '192.0.2.77' },
      event_params: [{ key: 'surname', value: { int_value: null, string_value: 'Zq' } }],
      url: `${HOST}/?pnr=Zq&email=Zq@mail.example`,
    });
    for (let length = 0; length <= record.length; length++)
      expect(scrub(record.slice(0, length))).not.toMatch(/Zq|\.77/);
  });

  test('keep their login for a replay, as its hash', () => {
    const settings = { userKeySecret: 'secret' };
    const record = JSON.stringify({
      anonymousId: 'c1',
      userId: 'ann@mail.example',
      timestamp: '2025-03-01',
      type: 'page',
    });
    const { read } = createEventReader(settings);
    expect(scrub(record, settings)).not.toContain('ann');
    expect(read(scrub(record, settings))).toEqual(read(record));
  });

  test('lose their user id from the URL too, but not a device id that stands as the distinct id', () => {
    expect(scrub('{"userId":"Zq-1042","url":"/p/Zq-1042","data":"{\\"user_id\\":\\"Zq\\"}"}')).not.toContain(
      'Zq',
    );
    expect(scrub('{"distinct_id":"device-1","$device_id":"device-1"}')).toContain('"$device_id":"device-1"');
  });

  test('in Snowplow TSV lose the user and the address', () => {
    const cells = Object.assign(Array(40).fill(''), {
      3: '2025-03-01 10:00:00',
      12: 'ann',
      13: '192.0.2.77',
      15: 'c1',
      29: `${HOST}/?pnr=Zq`,
    });
    const scrubbed = scrub(cells.join('\t')).split('\t');
    expect([scrubbed.length, scrubbed[12].slice(0, 3), scrubbed[13], scrubbed[15], scrubbed[29]]).toEqual([
      40,
      'u1_',
      '',
      'c1',
      `${HOST}/?pnr=redacted`,
    ]);
  });

  test('in Avro keep their length', () => {
    const bytes = Buffer.from(`\0\0\0\0\x07\x04c1\x02R${HOST}/?pnr=Zq&to=JFK\0\x02`);
    expect(scrubDeadLetter(bytes).toString()).toBe(`\0\0\0\0\x07\x04c1\x02R${HOST}/?pnr=&to=JFK  \0\x02`);
  });

  test('may be any bytes', () => {
    const property = fc.property(fc.uint8Array({ size: 'medium' }), (bytes) => {
      const framed = Buffer.concat([Buffer.from([0]), bytes]);
      expect(scrubDeadLetter(framed).length).toBe(framed.length);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

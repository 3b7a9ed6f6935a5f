// The sentence and the table with which the summary and the report open.
import { type Bookings, JOURNEY_DAYS } from '../../batch/summary/journeys.js';
import type { Worth } from '../../batch/summary/worth.js';
import type { Expected } from '../../linking/expected.js';
import { counted, grouped, percent } from '../../support/wording.js';
import type { TextTable } from './table.js';

export function worthSentence({ cookies, travellers, bookings, loginsOnly }: Worth): string {
  const people = `In ${counted(cookies, 'cookie')}, logins alone see ${grouped(loginsOnly.travellers)} ${loginsOnly.travellers === 1 ? 'person' : 'people'} and tripstitch sees ${grouped(travellers)}`;
  if (bookings.count === 0) return `${people}.`;
  return (
    `${people}; of ${counted(bookings.count, 'booking')}, logins alone trace ${grouped(loginsOnly.bookings.beganOnAnotherCookie)} ` +
    `to another cookie and tripstitch traces ${grouped(bookings.beganOnAnotherCookie)}.`
  );
}

/** `expected` is absent for a model that was never checked against logins. */
function caution({ travellers, loginsOnly }: Worth, expected: Expected | undefined): string | false {
  if (travellers === loginsOnly.travellers || expected?.recall === 0) return false;
  const wrong =
    expected && !expected.unmeasured
      ? `about ${Math.round(100 * (1 - expected.precision)) || 1} in 100`
      : 'an unknown share';
  return `The last column counts every link, though ${wrong} of those by behaviour will be wrong, and some true ones are missed.`;
}

export function worthTable(worth: Worth, expected: Expected | undefined): TextTable {
  const { cookies, travellers, bookings, loginsOnly } = worth;
  const people = [cookies, loginsOnly.travellers, travellers];
  const elsewhere = (figure: keyof Bookings): string[] =>
    [0, loginsOnly.bookings[figure], bookings[figure]].map((total) => grouped(Math.round(total)));
  const hasBookings = bookings.count > 0;
  const notes = [
    hasBookings
      ? `Conversion is bookings over people. A booking began with its person's first visit in the ${JOURNEY_DAYS} days before it.`
      : 'No event had a conversion field, so there are no bookings to compare.',
    caution(worth, expected),
  ];
  return {
    title: 'Beside logins alone',
    header: ['Counted by', 'Cookies', 'Logins alone', 'tripstitch'],
    rows: [
      ['People', ...people.map(grouped)],
      ...(hasBookings
        ? [
            ['Conversion per person', ...people.map((count) => percent(bookings.count / count))],
            ['Bookings that began on another cookie', ...elsewhere('beganOnAnotherCookie')],
            ['Their value', ...elsewhere('valueBeganOnAnotherCookie')],
          ]
        : []),
    ],
    note: notes.filter(Boolean).join(' '),
  };
}

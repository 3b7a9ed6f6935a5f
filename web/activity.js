import { counted, day, element } from './dom.js';

const HABITS = [
  ['City', ['cities']],
  ['Device', ['devices', 'systems', 'browsers']],
  ['Sites', ['sites']],
  ['Language', ['languages']],
];
const VALUES_SHOWN = 5;

function marked(text, shared) {
  return element(shared ? 'mark' : 'bdi', {}, text);
}

function habits(activity, other) {
  const rows = HABITS.flatMap(([name, fields]) => {
    const values = fields.flatMap((field) =>
      activity[field].slice(0, VALUES_SHOWN).map(({ value }) =>
        marked(
          value,
          other?.[field].some((theirs) => theirs.value === value),
        ),
      ),
    );
    const list = values.flatMap((value) => [', ', value]).slice(1);
    return values.length === 0 ? [] : [element('dt', {}, name), element('dd', {}, list)];
  });
  return element('dl', {}, rows);
}

function tripRow(trip, other) {
  const cell = (field, format = String) =>
    trip[field] !== undefined &&
    marked(
      format(trip[field]),
      other?.trips.some((theirs) => theirs[field] === trip[field]),
    );
  return element(
    'tr',
    {},
    element('td', {}, cell('origin'), (trip.origin ?? trip.destination) && ' → ', cell('destination')),
    element('td', {}, cell('departureDate', day)),
    element('td', {}, cell('returnDate', day)),
    element('td', {}, trip.passengers, trip.cabin && element('small', {}, ` ${trip.cabin}`)),
  );
}

function trips(activity, other) {
  if (activity.trips.length === 0) return element('p', { className: 'quiet' }, 'No trips were searched.');
  const headings = ['Trip', 'Out', 'Back', 'Party'].map((name) => element('th', { scope: 'col' }, name));
  const table = element(
    'table',
    {},
    element('thead', {}, element('tr', {}, headings)),
    element(
      'tbody',
      {},
      activity.trips.map((trip) => tripRow(trip, other)),
    ),
  );
  return element('div', { className: 'trips', tabIndex: 0, role: 'group', ariaLabel: 'Trips' }, table);
}

/** A cookie's or a traveller's habits and trips. What it shares with `other` is marked. */
export function activityCard(title, activity, other) {
  const { events, logins, firstSeen, lastSeen } = activity;
  const life = firstSeen && [...new Set([day(firstSeen), day(lastSeen)])].join(' to ');
  const facts = [counted(events, 'event'), life, logins === 0 ? 'anonymous' : counted(logins, 'login')];
  return element(
    'section',
    { className: 'card activity' },
    element('h3', {}, title),
    element('p', { className: 'quiet' }, facts.filter(Boolean).join(' · ')),
    habits(activity, other),
    trips(activity, other),
  );
}

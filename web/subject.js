import { activityCard } from './activity.js';
import { get, post } from './api.js';
import { address, counted, element, idLink, idText, notice, percent } from './dom.js';
import { rulingMark } from './ruling.js';

function listCard(title, items, whenEmpty) {
  const content =
    items.length > 0
      ? element('ul', { className: 'rows' }, items)
      : element('p', { className: 'quiet' }, whenEmpty);
  return element('section', { className: 'card' }, element('h3', {}, title), content);
}

function matchNote({ probability, basis }) {
  return `${percent(probability)} · ${basis}`;
}

function item(parameters, id, note, ruling) {
  return element(
    'li',
    {},
    element('a', { href: address(parameters) }, idText(id), rulingMark(ruling), element('small', {}, note)),
  );
}

function compareForm(cookieId) {
  const other = element('input', {
    required: true,
    ariaLabel: 'Compare with cookie',
    placeholder: 'Compare with cookie',
  });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = address({ a: cookieId, b: other.value });
  }
  return element('form', { onsubmit }, other, element('button', {}, 'Compare'));
}

function layout(heading, note, extra, activity, lists) {
  const words = element('div', {}, element('h2', {}, heading), element('p', { className: 'quiet' }, note));
  return [
    element('section', { className: 'card verdict' }, words, extra),
    element(
      'div',
      { className: 'sides' },
      activityCard('Activity', activity),
      element('div', { className: 'stack' }, lists),
    ),
  ];
}

function cookieView(cookie) {
  const { cookieId: a, travellerId } = cookie;
  const matches = cookie.matches.map(({ cookieId: b, ...match }) =>
    item({ a, b }, b, matchNote(match), match.ruling),
  );
  const nearest = cookie.candidates.map(({ cookieId: b, score, ruling }) =>
    item({ a, b }, b, `scores ${percent(score)} alone`, ruling),
  );
  const rulings = cookie.rulings.map(({ cookieId: b, ...ruling }) => item({ a, b }, b, undefined, ruling));
  const note = travellerId ? ['Traveller ', idLink(travellerId)] : 'It waits to be matched.';
  return layout(['Cookie ', idText(a)], note, compareForm(a), cookie, [
    listCard('Matches', matches, 'It is linked to no other cookie.'),
    listCard('Nearest, but not linked', nearest, 'No other cookie is like it.'),
    rulings.length > 0 && listCard('Rulings', rulings),
  ]);
}

async function travellerView(traveller) {
  const { travellerId, cookieIds } = traveller;
  const { similar } = await get('similar', { travellerId, limit: 5 });
  const others = similar.map(({ travellerId: id, similarity, destinations }) =>
    item({ id }, id, [similarity.toFixed(2), ...destinations].join(' · ')),
  );
  return layout(
    ['Traveller ', idText(travellerId)],
    counted(cookieIds.length, 'cookie'),
    undefined,
    traveller,
    [
      listCard(
        'Cookies',
        cookieIds.map((id) => item({ id }, id)),
      ),
      listCard('Similar travellers', others, 'No other traveller is like this one.'),
    ],
  );
}

export async function subjectView(id) {
  const { cookie, traveller } = await get('search', { id });
  if (cookie) return cookieView(cookie);
  if (traveller) return travellerView(traveller);
  return [notice('No cookie or traveller has the id ', idText(id), '.')];
}

export async function loginView(login) {
  const person = await post('lookup', { login });
  const cookies = (ids) => ids.map((id) => item({ id }, id));
  const linked = person.linked.map(({ cookieId: id, ...match }) =>
    item({ id }, id, matchNote(match), match.ruling),
  );
  return layout(['Login ', idText(login)], counted(person.cookieIds.length, 'cookie'), undefined, person, [
    listCard('Cookies that signed in', cookies(person.cookieIds)),
    listCard('Linked to them, without the login', linked, 'No other cookie is linked to them.'),
    listCard('Travellers', cookies(person.travellerIds), 'They wait to be matched.'),
  ]);
}

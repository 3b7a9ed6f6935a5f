import { activityCard } from './activity.js';
import { get } from './api.js';
import { address, counted, element, idLink, idText, percent } from './dom.js';

function listCard(title, items, whenEmpty) {
  const content =
    items.length > 0
      ? element('ul', { className: 'rows' }, items)
      : element('p', { className: 'quiet' }, whenEmpty);
  return element('section', { className: 'card' }, element('h3', {}, title), content);
}

function item(parameters, id, note) {
  return element(
    'li',
    {},
    element('a', { href: address(parameters) }, idText(id), element('small', {}, note)),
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
  const matches = cookie.matches.map(({ cookieId: b, probability, source }) =>
    item({ a, b }, b, `${percent(probability)} · ${source}`),
  );
  const nearest = cookie.candidates.map(({ cookieId: b, score }) => item({ a, b }, b, percent(score)));
  const note = travellerId ? ['Traveller ', idLink(travellerId)] : 'It waits to be matched.';
  return layout(['Cookie ', idText(a)], note, compareForm(a), cookie, [
    listCard('Matches', matches, 'It is linked to no other cookie.'),
    listCard('Nearest, but not linked', nearest, 'No other cookie is like it.'),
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
  return [
    element(
      'p',
      { className: 'notice', role: 'alert' },
      'No cookie or traveller has the id ',
      idText(id),
      '.',
    ),
  ];
}

import { activityCard } from './activity.js';
import { get } from './api.js';
import { element, idLink, percent } from './dom.js';
import { rulingActions, rulingMark } from './ruling.js';
import { waterfall } from './waterfall.js';

function describe({ linked, summary, probability, threshold, basis, travellerId, ruling }) {
  const facts = [
    probability !== undefined &&
      `${linked ? 'Probability' : "The model's probability"} ${percent(probability)}`,
    threshold !== undefined && `Threshold ${percent(threshold)}`,
    basis && `Basis: ${basis}`,
  ];
  const figures = facts.filter(Boolean).join(' · ');
  return [
    element('h2', { className: linked ? 'linked' : 'apart' }, linked ? 'One traveller' : 'Not linked'),
    element('p', {}, summary, ' ', rulingMark(ruling)),
    element('p', { className: 'quiet' }, figures, travellerId && [' · Traveller ', idLink(travellerId)]),
  ];
}

export async function pairView(cookieId, otherCookieId) {
  const [pair, first, second, caller] = await Promise.all([
    get('explain', { cookieId, otherCookieId }),
    get('cookie', { cookieId }),
    get('cookie', { cookieId: otherCookieId }),
    get('caller'),
  ]);
  const words = element('div', {});
  const chain = element('section', { className: 'card' });

  function show(now) {
    words.replaceChildren(...describe(now));
    chain.replaceChildren(waterfall(now));
    chain.hidden = now.steps.length === 0;
  }

  show(pair);
  const actions = rulingActions(pair, caller, (now) => {
    show(now);
    dispatchEvent(new CustomEvent('ruled', { detail: now }));
  });
  const sides = element(
    'div',
    { className: 'sides' },
    activityCard(idLink(first.cookieId), first, second),
    activityCard(idLink(second.cookieId), second, first),
  );
  return [element('section', { className: 'card verdict' }, words, actions), sides, chain];
}

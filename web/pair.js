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
    element('p', {}, summary, ' ', rulingMark(ruling, ruling?.kind === 'link' && !linked)),
    element('p', { className: 'quiet' }, figures, travellerId && [' · Traveller ', idLink(travellerId)]),
  ];
}

/** Its `refresh` shows what has become of the pair since. */
export async function pairView(cookieId, otherCookieId) {
  const [pair, first, second, caller] = await Promise.all([
    get('explain', { cookieId, otherCookieId }),
    get('cookie', { cookieId, candidates: 0 }),
    get('cookie', { cookieId: otherCookieId, candidates: 0 }),
    get('caller'),
  ]);
  const words = element('div', {});
  const chain = element('section', { className: 'card', tabIndex: 0, ariaLabel: 'Evidence' });
  const standing = ({ linked, ruling }) => JSON.stringify([linked, ruling]);
  const gist = (one) => JSON.stringify([standing(one), one.summary, one.probability, one.travellerId]);
  let shown;

  function show(now) {
    shown = now;
    words.replaceChildren(...describe(now));
    chain.replaceChildren(waterfall(now));
    chain.hidden = now.steps.length === 0;
  }

  function change(now, isNews = false) {
    show(now);
    actions.show(now, isNews);
    dispatchEvent(new CustomEvent('ruled', { detail: now }));
  }

  async function refresh() {
    const before = shown;
    const now = await get('explain', { cookieId, otherCookieId });
    // A ruling that was saved meanwhile has a later answer.
    if (shown === before && gist(now) !== gist(before)) change(now, standing(now) !== standing(before));
  }

  show(pair);
  const actions = rulingActions(pair, caller, change);
  const sides = element(
    'div',
    { className: 'sides' },
    activityCard(idLink(first.cookieId), first, second),
    activityCard(idLink(second.cookieId), second, first),
  );
  return Object.assign(
    [element('section', { className: 'card verdict' }, words, actions.node), sides, chain],
    { refresh },
  );
}

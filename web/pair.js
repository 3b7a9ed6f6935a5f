import { activityCard } from './activity.js';
import { get, post } from './api.js';
import { element, idLink, percent } from './dom.js';
import { waterfall } from './waterfall.js';

function describe({ linked, summary, probability, threshold, travellerId }) {
  const facts = [
    probability !== undefined && `Probability ${percent(probability)}`,
    threshold !== undefined && `Threshold ${percent(threshold)}`,
  ];
  const figures = facts.filter(Boolean).join(' · ');
  return [
    element('h2', { className: linked ? 'linked' : 'apart' }, linked ? 'One traveller' : 'Not linked'),
    element('p', {}, summary),
    element('p', { className: 'quiet' }, figures, travellerId && [' · Traveller ', idLink(travellerId)]),
  ];
}

function verdictCard(pair) {
  const { cookieId, otherCookieId } = pair;
  const words = element('div', {}, describe(pair));
  const outcome = element('p', { className: 'outcome', role: 'status' });

  async function rule(kind) {
    outcome.textContent = 'Saving…';
    outcome.classList.remove('problem');
    try {
      const ruled = await post(kind, { cookieId, otherCookieId });
      words.replaceChildren(...describe(ruled));
      const done = kind === 'link' ? 'Confirmed.' : 'Rejected.';
      outcome.textContent =
        ruled.linked === (kind === 'link') ? done : 'Recorded, but without effect for now.';
    } catch (error) {
      outcome.textContent = `Not saved: ${error.message}`;
      outcome.classList.add('problem');
    }
  }

  const confirm = element(
    'button',
    { className: 'confirm', title: 'They are one person', onclick: () => rule('link') },
    'Confirm',
  );
  const reject = element(
    'button',
    { className: 'reject', title: 'They are different people', onclick: () => rule('unlink') },
    'Reject',
  );
  return element(
    'section',
    { className: 'card verdict' },
    words,
    element('div', { className: 'actions' }, confirm, reject, outcome),
  );
}

export async function pairView(cookieId, otherCookieId) {
  const [pair, first, second] = await Promise.all([
    get('explain', { cookieId, otherCookieId }),
    get('cookie', { cookieId }),
    get('cookie', { cookieId: otherCookieId }),
  ]);
  const sides = element(
    'div',
    { className: 'sides' },
    activityCard(idLink(first.cookieId), first, second),
    activityCard(idLink(second.cookieId), second, first),
  );
  return [verdictCard(pair), sides, ...(pair.baseline === undefined ? [] : [waterfall(pair)])];
}

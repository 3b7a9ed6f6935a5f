import { address, counted, element, idText } from './dom.js';

const chips = document.querySelector('#status');
const banner = document.querySelector('#banner');
const failures = document.querySelector('#failures');
/** By pair. */
const failed = new Map();

/** A screen reader announces each change, so the same words are not set twice. */
function announce(heading = '', text = '') {
  if (banner.textContent === `${heading} ${text}`) return;
  banner.replaceChildren(element('strong', {}, heading), ` ${text}`);
  banner.hidden = heading === '';
}

export function showStatus({ cookies, waiting, model, awaiting, warning, synthetic }, whyNotReady) {
  const chip = (text, className = '') => element('span', { className }, text);
  const all = [
    synthetic && chip('Synthetic data', 'warning'),
    chip(counted(cookies, 'cookie')),
    waiting > 0 && chip(`${waiting.toLocaleString('en')} waiting`),
    model ? chip(`Model ${model.version}`) : chip('No model yet', 'warning'),
    model && !model.verified && chip('Not checked against logins', 'warning'),
  ];
  chips.replaceChildren(...all.filter(Boolean));
  if (whyNotReady)
    announce('The service is not ready.', `New events and rulings may not get through (${whyNotReady}).`);
  else if (model) announce(warning && 'Few or no links are made by behaviour.', warning);
  else announce('Nothing is matched until there is a model.', awaiting);
}

export function showOutage({ message }) {
  chips.replaceChildren();
  announce(
    'Out of touch with the service.',
    `What you see may be out of date, and the page keeps trying: ${message}.`,
  );
}

const keyOf = ({ cookieId, otherCookieId }) =>
  JSON.stringify([cookieId, otherCookieId].sort((a, b) => (a < b ? -1 : 1)));

export function clearFailure(pair) {
  failed.get(keyOf(pair))?.remove();
  failed.delete(keyOf(pair));
}

/** It outlasts the view, until it is dismissed or a ruling on the pair succeeds. */
export function showFailure(pair, text) {
  const { cookieId: a, otherCookieId: b } = pair;
  const link = element('a', { href: address({ a, b }) }, idText(a), ' and ', idText(b));
  const dismiss = element('button', { onclick: () => clearFailure(pair) }, 'Dismiss');
  const node = element('p', { role: 'alert' }, element('span', {}, link, `: ${text}`), dismiss);
  clearFailure(pair);
  failed.set(keyOf(pair), node);
  failures.append(node);
}

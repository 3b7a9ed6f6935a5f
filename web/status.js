import { counted, element } from './dom.js';

const chips = document.querySelector('#status');
const banner = document.querySelector('#banner');

/** A screen reader announces each change, so the same words are not set twice. */
function announce(heading = '', text = '') {
  if (banner.textContent === `${heading} ${text}`) return;
  banner.replaceChildren(element('strong', {}, heading), ` ${text}`);
  banner.hidden = heading === '';
}

export function showStatus({ cookies, waiting, model, awaiting, warning, synthetic }) {
  const chip = (text, className = '') => element('span', { className }, text);
  const all = [
    synthetic && chip('Synthetic data', 'warning'),
    chip(counted(cookies, 'cookie')),
    waiting > 0 && chip(`${waiting.toLocaleString('en')} waiting`),
    model ? chip(`Model ${model.version}`) : chip('No model yet', 'warning'),
    model && !model.verified && chip('Not checked against logins', 'warning'),
  ];
  chips.replaceChildren(...all.filter(Boolean));
  if (model) announce(warning && 'Few or no links are made by behaviour.', warning);
  else announce('Nothing is matched until there is a model.', awaiting);
}

export function showOutage({ message }) {
  chips.replaceChildren();
  announce(
    'Out of touch with the service.',
    `What you see may be out of date, and the page keeps trying: ${message}.`,
  );
}

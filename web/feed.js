import { address, element, idText, percent } from './dom.js';

const list = document.querySelector('#feed');
const pause = document.querySelector('#pause');
let rows = new Map();
let paused = false;

export function pairAddress({ cookieId, matchedCookieId }) {
  return address({ a: cookieId, b: matchedCookieId });
}

function row(decision) {
  const retracted = decision.type === 'retraction';
  const time = new Date(decision.decidedAt).toLocaleTimeString('en-GB');
  const link = element(
    'a',
    { href: pairAddress(decision), className: decision.type },
    idText(decision.cookieId),
    element('strong', {}, retracted ? 'Retracted' : percent(decision.probability)),
    idText(decision.matchedCookieId),
    element('small', {}, `${decision.source} · ${time}`),
  );
  return element('li', {}, link);
}

/** The list is one stop for the Tab key, at the open pair. The arrow keys move within it. */
export function markOpenPair() {
  const links = [...list.querySelectorAll('a')];
  const open = links.find((link) => link.hash === location.hash);
  const stop = links.find((link) => link === document.activeElement) ?? open ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === open ? 'true' : null;
    link.tabIndex = link === stop ? 0 : -1;
  }
}

/** Rows hold still while somebody is pointing at them or moving through them. */
export function showFeed(decisions) {
  if (paused || (rows.size > 0 && list.matches(':hover, :has(:focus-visible)'))) return;
  const known = rows;
  rows = new Map(
    decisions.map((decision) => {
      const key = JSON.stringify(decision);
      return [key, known.get(key) ?? row(decision)];
    }),
  );
  for (const [key, item] of known) if (!rows.has(key)) item.remove();
  [...rows.values()].forEach((item, at) => {
    if (list.children[at] !== item) list.insertBefore(item, list.children[at] ?? null);
  });
  document.querySelector('#feed-empty').hidden = rows.size > 0;
  markOpenPair();
}

export function startFeed() {
  pause.addEventListener('click', () => {
    paused = !paused;
    pause.textContent = paused ? 'Resume' : 'Pause';
  });
  list.addEventListener('keydown', (event) => {
    const item = event.target.closest('li');
    const next = {
      ArrowDown: item?.nextElementSibling,
      ArrowUp: item?.previousElementSibling,
      Home: list.firstElementChild,
      End: list.lastElementChild,
    }[event.key];
    if (!next) return;
    event.preventDefault();
    next.firstElementChild.focus();
    markOpenPair();
  });
}

import { address, element, idText } from './dom.js';
import { LISTS } from './lists.js';
import { rulingMark } from './ruling.js';

const list = document.querySelector('#feed');
const note = document.querySelector('#feed-note');
const pause = document.querySelector('#pause');
const tabs = [...document.querySelectorAll('[data-list]')];
let current = LISTS.feed;
/** By their content, so that a row that has not changed keeps its element, and the focus. */
let shown = new Map();
let isPaused = false;
let isPointedAt = false;
let isStale = true;
/** The addresses of the rows when the open pair was opened. A ruling moves its row to the top of a live list. */
let order = { hash: undefined, hashes: [] };

function item({ a, b, kind = '', figure, note: detail, ruling }) {
  const link = element(
    'a',
    { href: address({ a, b }), className: kind },
    idText(a),
    element('strong', {}, figure),
    idText(b),
    element('small', {}, detail),
    rulingMark(ruling),
  );
  return element('li', {}, link);
}

/** The list is one stop for the Tab key, at the open pair. The arrow keys move within it. */
export function markOpenPair() {
  const links = [...list.querySelectorAll('a')];
  const open = links.find((link) => link.hash === location.hash);
  if (open && order.hash !== location.hash)
    order = { hash: location.hash, hashes: links.map(({ hash }) => hash) };
  const stop = links.find((link) => link === document.activeElement) ?? open ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === open ? 'true' : null;
    link.tabIndex = link === stop ? 0 : -1;
  }
}

function showRows(rows) {
  const known = shown;
  shown = new Map(
    rows.map((row) => {
      const key = JSON.stringify(row);
      return [key, known.get(key) ?? { row, node: item(row) }];
    }),
  );
  for (const [key, { node }] of known) if (!shown.has(key)) node.remove();
  [...shown.values()].forEach(({ node }, at) => {
    if (list.children[at] !== node) list.insertBefore(node, list.children[at] ?? null);
  });
  markOpenPair();
}

/** Rows hold still while somebody is pointing at them with a mouse, or moving through them. */
function isHeld() {
  return isPaused || (shown.size > 0 && (isPointedAt || list.matches(':has(:focus-visible)')));
}

/** Loads the list if it is due, and returns the rows that were loaded. */
export async function updateList() {
  const asked = current;
  if (!isStale && !asked.live && shown.size > 0) return [];
  const loaded = await asked.load();
  if (asked !== current || (!isStale && isHeld())) return [];
  isStale = false;
  note.textContent = loaded.note;
  showRows(loaded.rows);
  return loaded.rows;
}

function choose(name) {
  if (current !== LISTS[name]) showRows([]);
  order = { hash: undefined, hashes: [] };
  [current, isPaused, isStale] = [LISTS[name], false, true];
  for (const tab of tabs) tab.ariaPressed = String(tab.dataset.list === name);
  document.querySelector('#feed-title').textContent = current.title;
  pause.textContent = current.live ? 'Pause' : 'Refresh';
  note.textContent = 'Loading…';
  list.scrollTop = 0;
  updateList().catch((error) => (note.textContent = `Cannot load this: ${error.message}`));
}

function setPaused(value) {
  isPaused = value;
  pause.textContent = isPaused ? 'Resume' : 'Pause';
}

/** A live list stops while the keys are in use. */
export function holdList() {
  if (current.live && shown.size > 0) setPaused(true);
}

/** Opens the pair after the open one, or the one before it, and says whether there is one. */
export function openNeighbour(step) {
  const links = [...list.querySelectorAll('a')];
  const hashes = order.hash === location.hash ? order.hashes : links.map(({ hash }) => hash);
  const hash = hashes[hashes.indexOf(location.hash) + step];
  if (hash === undefined) return false;
  order = { hash, hashes };
  links.find((link) => link.hash === hash)?.scrollIntoView({ block: 'nearest' });
  // The address changes at once, and the view a moment later. No key may rule on the old one in between.
  document.querySelector('main').inert = true;
  location.hash = hash;
  return true;
}

function chooseFromAddress() {
  const named = new URLSearchParams(location.search).get('list');
  const name = Object.hasOwn(LISTS, named) ? named : 'feed';
  if (current !== LISTS[name]) choose(name);
}

function markRuled({ detail: { cookieId, otherCookieId, ruling } }) {
  const isRuled = ({ a, b }) => [a, b].every((id) => id === cookieId || id === otherCookieId);
  showRows([...shown.values()].map(({ row }) => (isRuled(row) ? { ...row, ruling } : row)));
  if (current === LISTS.rulings && ruling) isStale = true;
}

function moveFocus(event) {
  const row = event.target.closest('li');
  const next = {
    ArrowDown: row?.nextElementSibling,
    ArrowUp: row?.previousElementSibling,
    Home: list.firstElementChild,
    End: list.lastElementChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.firstElementChild.focus();
  markOpenPair();
}

export function startSidebar() {
  for (const tab of tabs) {
    tab.addEventListener('click', () => {
      history.replaceState(null, '', `?list=${tab.dataset.list}${location.hash}`);
      choose(tab.dataset.list);
    });
  }
  addEventListener('popstate', chooseFromAddress);
  chooseFromAddress();
  pause.addEventListener('click', () => {
    if (!current.live) return tabs.find((tab) => tab.ariaPressed === 'true').click();
    setPaused(!isPaused);
  });
  // Not :hover, which a tap leaves on for good.
  list.addEventListener('pointerenter', (event) => (isPointedAt = event.pointerType === 'mouse'));
  list.addEventListener('pointerleave', () => (isPointedAt = false));
  list.addEventListener('keydown', moveFocus);
  addEventListener('ruled', markRuled);
}

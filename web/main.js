import { get, whyNotReady } from './api.js';
import { address, element, notice } from './dom.js';
import { pairView } from './pair.js';
import { holdList, markOpenPair, openNeighbour, startSidebar, updateList } from './sidebar.js';
import { showOutage, showStatus } from './status.js';
import { loginView, subjectView } from './subject.js';

const POLL_MS = 1000;
const main = document.querySelector('main');
const search = document.querySelector('#search');
let latestView = 0;
/** Whether the view was loaded before an outage, or failed in one. */
let isViewStale = false;
/** Brings the open view up to date, if it is a pair. */
let refresh;
/** Whether the next view takes the focus, so that the keys scroll it. */
let takesFocus = false;
/** By the random key that stands for each in the address, which the browser's history keeps. */
const logins = new Map();
let caller;

function viewAt(hash) {
  const { a, b, id, login } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  if (a && b) return pairView(a, b);
  if (id) return subjectView(id);
  if (logins.has(login)) return loginView(logins.get(login));
  return [element('p', { className: 'notice' }, 'Choose a match, or search for a cookie or a traveller.')];
}

async function showView() {
  const view = ++latestView;
  markOpenPair();
  // Until the new view arrives, the old one's buttons would rule on the wrong pair.
  takesFocus ||= main.contains(document.activeElement);
  main.inert = true;
  [isViewStale, refresh] = [false, undefined];
  let content;
  try {
    content = await viewAt(location.hash);
  } catch (error) {
    if (view === latestView) isViewStale = error.unanswered || error.status > 500;
    content = [notice(`Cannot show this: ${error.message}`)];
  }
  if (view !== latestView) return;
  main.replaceChildren(...content);
  main.inert = false;
  ({ refresh } = content);
  if (takesFocus) Object.assign(main.firstElementChild, { tabIndex: -1 }).focus({ preventScroll: true });
  takesFocus = false;
}

/** On a desk the view scrolls by itself, and on a phone with the whole page. */
async function navigate() {
  await showView();
  main.scrollTop = 0;
  if (main.getBoundingClientRect().top < 0) main.scrollIntoView();
}

async function poll() {
  try {
    const [status, problem] = await Promise.all([get('status'), whyNotReady()]);
    const example = (await updateList()).find(({ isExample }) => isExample);
    showStatus(status, problem);
    if (example && location.hash === '') {
      history.replaceState(null, '', address({ a: example.a, b: example.b }));
      isViewStale = true;
    }
    if (isViewStale) await showView();
    // A cookie of the pair may have been erased.
    else await refresh?.().catch((error) => (error.status === 404 ? showView() : Promise.reject(error)));
    await offerLogins();
  } catch (error) {
    showOutage(error);
    isViewStale ||= refresh === undefined;
  }
  setTimeout(poll, POLL_MS);
}

async function offerLogins() {
  caller ??= await get('caller');
  search.elements.by.hidden = !caller.scopes.includes('privacy');
}

function onSearch(event) {
  event.preventDefault();
  const { by, id } = Object.fromEntries(new FormData(search));
  const login = Math.random().toString(36).slice(2);
  if (by === 'login') logins.set(login, id);
  const target = address(by === 'login' ? { login } : { id });
  if (location.hash === target) void navigate();
  else location.hash = target;
}

/** A button's key is in its `aria-keyshortcuts`. */
function onKey(event) {
  const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
  if (ctrlKey || metaKey || altKey || target.matches('input, select')) return;
  const owner = [...document.querySelectorAll('[aria-keyshortcuts]')].find(
    (node) => node.ariaKeyShortcuts === key,
  );
  if (key === 'j' || key === 'k') takesFocus = openNeighbour(key === 'j' ? 1 : -1);
  else if (key === '/') {
    owner.select();
    owner.focus();
  } else if (owner && !repeat && !owner.closest('[inert], [hidden]')) owner.click();
  else return;
  if ('jkcru'.includes(key)) holdList();
  event.preventDefault();
}

search.addEventListener('submit', onSearch);
search.elements.by.addEventListener('change', ({ target }) => {
  search.querySelector('input').placeholder = `${target.selectedOptions[0].title} (press /)`;
});
document.addEventListener('keydown', onKey);
addEventListener('hashchange', navigate);
startSidebar();
void showView();
void poll();

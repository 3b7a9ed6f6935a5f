import { get } from './api.js';
import { address, counted, element } from './dom.js';
import { markOpenPair, pairAddress, showFeed, startFeed } from './feed.js';
import { pairView } from './pair.js';
import { subjectView } from './subject.js';

const POLL_MS = 1000;
const main = document.querySelector('main');
const search = document.querySelector('#search');
let latestView = 0;

function viewAt(hash) {
  const { a, b, id } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  if (a && b) return pairView(a, b);
  if (id) return subjectView(id);
  return [element('p', { className: 'notice' }, 'Choose a match, or search for a cookie or a traveller.')];
}

async function showView() {
  const view = ++latestView;
  markOpenPair();
  // Until the new view arrives, the old one's buttons would rule on the wrong pair.
  const hadFocus = main.contains(document.activeElement);
  main.inert = true;
  let content;
  try {
    content = await viewAt(location.hash);
  } catch (error) {
    content = [
      element('p', { className: 'notice problem', role: 'alert' }, `Cannot show this: ${error.message}`),
    ];
  }
  if (view !== latestView) return;
  main.replaceChildren(...content);
  main.inert = false;
  if (hadFocus) Object.assign(main.firstElementChild, { tabIndex: -1 }).focus();
}

function statusChips({ cookies, waiting, model, synthetic }) {
  const chip = (text, className = '') => element('span', { className }, text);
  return [
    synthetic && chip('Synthetic data', 'warning'),
    chip(counted(cookies, 'cookie')),
    waiting > 0 && chip(`${waiting.toLocaleString('en')} waiting`),
    model ? chip(`Model ${model.version}`) : chip('No model yet', 'warning'),
    model && !model.verified && chip('Not checked against logins', 'warning'),
  ].filter(Boolean);
}

async function poll() {
  const status = document.querySelector('#status');
  try {
    status.replaceChildren(...statusChips(await get('status')));
    const { decisions } = await get('feed');
    showFeed(decisions);
    const first = decisions.find(({ type, source }) => type === 'match' && source === 'model');
    if (first && location.hash === '') {
      history.replaceState(null, '', pairAddress(first));
      await showView();
    }
  } catch (error) {
    status.replaceChildren(element('span', { className: 'warning' }, `Retrying: ${error.message}`));
  }
  setTimeout(poll, POLL_MS);
}

search.addEventListener('submit', (event) => {
  event.preventDefault();
  const target = address({ id: new FormData(search).get('id') });
  if (location.hash === target) void showView();
  else location.hash = target;
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target.matches('input')) return;
  event.preventDefault();
  search.querySelector('input').select();
  search.querySelector('input').focus();
});
addEventListener('hashchange', showView);
startFeed();
void showView();
void poll();

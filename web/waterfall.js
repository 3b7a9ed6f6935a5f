import { element, idLink, percent } from './dom.js';

const MOST_SIGNS = 8;
const TICKS = [0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999];
/** Certainty has no log-odds, so it is drawn here. */
const MOST_LOG_ODDS = 10;

function logOdds(probability) {
  const exact = Math.log(probability / (1 - probability));
  return Number.isFinite(exact) ? exact : Math.sign(exact) * MOST_LOG_ODDS;
}

/** The strongest evidence in turn, then the rest as one row that opens, so that the rows still add up. */
function evidenceRows({ baseline, evidence }) {
  if (baseline === undefined) return [];
  const shown = evidence.slice(0, evidence.length > MOST_SIGNS + 1 ? MOST_SIGNS : undefined);
  const rest = evidence.slice(shown.length);
  const signed = (amount) => `${amount < 0 ? '−' : '+'}${Math.abs(amount).toFixed(2)}`;
  const words = ({ text, values }) => [text, values && element('small', {}, ' ', element('bdi', {}, values))];
  const signs = shown.map((sign) => ({ label: words(sign), amount: sign.contribution }));
  if (rest.length > 0) {
    const items = rest.map((sign) => element('li', {}, `${signed(sign.contribution)} `, words(sign)));
    const summary = element('summary', {}, `${rest.length} weaker signs together`);
    signs.push({
      label: element('details', {}, summary, element('ul', {}, items)),
      amount: rest.reduce((sum, sign) => sum + sign.contribution, 0),
    });
  }
  let at = baseline;
  const start = percent(1 / (1 + Math.exp(-baseline)));
  return [
    { className: 'total', label: 'A typical candidate, before any evidence', value: start, to: baseline },
    ...signs.map(({ label, amount }) => ({
      className: amount < 0 ? 'against' : 'for',
      label,
      value: signed(amount),
      from: at,
      to: (at += amount),
    })),
  ];
}

/** A cookie that supports the link or competes with it. */
function named({ cookieId, score }) {
  return element('small', {}, ' ', idLink(cookieId), ` scores ${percent(score)}`);
}

/** From the pair's own score to the probability shown. */
function stepRows({ steps }) {
  return steps.map(({ text, probability, cookies = [] }, at) => ({
    className: at === 0 || at === steps.length - 1 ? 'stage total' : 'stage',
    label: [text, ...cookies.map(named)],
    value: percent(probability),
    from: at === 0 ? undefined : logOdds(steps[at - 1].probability),
    to: logOdds(probability),
  }));
}

/** How the evidence and the later steps move a pair to its probability, on an axis of log-odds. */
export function waterfall(pair) {
  const rows = [...evidenceRows(pair), ...stepRows(pair)];
  const stops = rows.map(({ to }) => to);
  const low = Math.min(-2.5, ...stops) - 0.6;
  const high = Math.max(2.5, ...stops) + 0.6;
  const ticks = TICKS.filter((tick) => logOdds(tick) > low && logOdds(tick) < high);

  function place(className, from, to = from, text = '') {
    const node = element('span', { className }, text);
    node.style.left = `${(100 * (Math.min(from, to) - low)) / (high - low)}%`;
    if (to !== from) node.style.width = `${(100 * Math.abs(to - from)) / (high - low)}%`;
    return node;
  }

  function row({ className, label, value, from, to }) {
    const shapes = [
      ...ticks.map((tick) => place('line', logOdds(tick))),
      from !== undefined && place('step', from, to),
      /total|stage/.test(className) && place('dot', to),
    ];
    return element(
      'tr',
      { className },
      element('th', { scope: 'row' }, label),
      element('td', { className: 'value' }, value),
      element('td', { className: 'track', ariaHidden: 'true' }, shapes),
    );
  }

  const labels = ticks.map((tick) => place('tick', logOdds(tick), logOdds(tick), percent(tick, 0)));
  const head = element(
    'tr',
    {},
    element('th', { scope: 'col', colSpan: 2 }, element('h3', {}, 'From the evidence to the probability')),
    element('td', { className: 'track', ariaHidden: 'true' }, labels),
  );
  return element(
    'table',
    { className: 'waterfall' },
    element(
      'caption',
      {},
      'Each sign is weighed against what a typical candidate shows, in log-odds: +0.69 doubles the odds.',
    ),
    element('thead', {}, head),
    element('tbody', {}, rows.map(row)),
  );
}

import { element, percent } from './dom.js';

const MOST_STEPS = 9;
const TICKS = [0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999];

function logOdds(probability) {
  return Math.log(probability / (1 - probability));
}

/** The strongest evidence in turn, then the rest as one step, so that the steps still add up. */
function stepsOf({ baseline, evidence }) {
  const shown = evidence.slice(0, evidence.length > MOST_STEPS ? MOST_STEPS - 1 : MOST_STEPS);
  const rest = evidence.slice(shown.length);
  if (rest.length > 0) {
    const contribution = rest.reduce((sum, item) => sum + item.contribution, 0);
    shown.push({
      text: `${rest.length} weaker signs together`,
      contribution,
      hint: rest.map(({ text }) => text).join('\n'),
    });
  }
  let at = baseline;
  return shown.map((step) => ({ ...step, from: at, to: (at += step.contribution) }));
}

/** How the evidence moves the pair from the baseline to its score, on an axis of log-odds. */
export function waterfall(pair) {
  const steps = stepsOf(pair);
  const stops = [pair.baseline, ...steps.map(({ to }) => to)];
  const low = Math.min(-2.5, ...stops) - 0.6;
  const high = Math.max(2.5, ...stops) + 0.6;
  const ticks = TICKS.filter((tick) => logOdds(tick) > low && logOdds(tick) < high);

  function place(className, from, to = from, text = '') {
    const node = element('span', { className }, text);
    node.style.left = `${(100 * (Math.min(from, to) - low)) / (high - low)}%`;
    if (to !== from) node.style.width = `${(100 * Math.abs(to - from)) / (high - low)}%`;
    return node;
  }

  function row({ className = '', text, hint = '' }, value, shape) {
    const lines = ticks.map((tick) => place('line', logOdds(tick)));
    return element(
      'tr',
      { className },
      element('th', { scope: 'row', title: hint }, text),
      element('td', { className: 'value' }, value),
      element('td', { className: 'track', ariaHidden: 'true' }, lines, shape),
    );
  }

  const start = percent(1 / (1 + Math.exp(-pair.baseline)));
  const labels = ticks.map((tick) => place('tick', logOdds(tick), logOdds(tick), percent(tick, 0)));
  const rows = [
    row({ className: 'total', text: 'A candidate, before any evidence' }, start, place('dot', pair.baseline)),
    ...steps.map((step) => {
      const against = step.contribution < 0;
      const value = `${against ? '−' : '+'}${Math.abs(step.contribution).toFixed(2)}`;
      return row(
        { ...step, className: against ? 'against' : 'for' },
        value,
        place('step', step.from, step.to),
      );
    }),
    row(
      { className: 'total', text: 'This pair alone, before rivals' },
      percent(pair.score),
      place('dot', stops.at(-1)),
    ),
  ];
  const head = element(
    'tr',
    {},
    element('th', { scope: 'col' }, element('h3', {}, 'Evidence')),
    element('th', { scope: 'col', className: 'value' }, 'Log-odds'),
    element('td', { className: 'track', ariaHidden: 'true' }, labels),
  );
  const table = element(
    'table',
    { className: 'waterfall' },
    element('thead', {}, head),
    element('tbody', {}, rows),
  );
  return element('section', { className: 'card' }, table);
}

import { sigmoid } from '../../support/ml/forest.js';
import { counted, percent } from '../../support/wording.js';
import type { CookieSummary, Example } from '../results.js';
import { type Markup, markup } from './markup.js';

const SIGNS_SHOWN = 7;

const TITLES: Record<Example['outcome'], string> = {
  right: 'Right link',
  wrong: 'Wrong link: the logins differ',
  missed: 'Missed: one login, no link',
};

const FIELDS: Record<string, (cookie: CookieSummary) => string[]> = {
  Cookie: ({ cookieId }) => [cookieId],
  Seen: ({ firstSeen, lastSeen, events }) => {
    const days = new Set([firstSeen, lastSeen].map((time) => time.slice(0, 10)));
    return [`${[...days].join(' to ')}, ${counted(events, 'event')}`];
  },
  Device: ({ device }) => (device === '' ? [] : [device]),
  Cities: ({ cities }) => cities,
  Sites: ({ sites }) => sites,
  Trips: ({ trips }) => trips,
};

function fieldRow(name: string, sides: string[][]): Markup | false {
  const cell = (own: string[], other: string[]): Markup =>
    markup`<td>${own.map((value) => markup`<div>${other.includes(value) ? markup`<mark>${value}</mark>` : value}</div>`)}</td>`;
  const [left, right] = sides;
  return (
    left.length + right.length > 0 &&
    markup`<tr><th>${name}</th>${cell(left, right)}${cell(right, left)}</tr>`
  );
}

/** Behaviour is never certain, so rounding must not say that it is. */
function chanceText(probability: number): string {
  if (probability < 0.001) return '<0.1%';
  return probability > 0.999 ? '>99.9%' : percent(probability);
}

function line(figure: string, text: string | Markup, kind: string = ''): Markup {
  return markup`<li class="${kind}"><b>${figure}</b><span>${text}</span></li>`;
}

function signLine({ text, contribution, values }: Omit<Example['evidence'][number], 'feature'>): Markup {
  const [side, sign] = contribution > 0 ? ['for', '+'] : ['against', '−'];
  const words = markup`${text}${values !== undefined && markup` <small><bdi>${values}</bdi></small>`}`;
  return line(`${sign}${Math.abs(contribution).toFixed(2)}`, words, side);
}

/** The weaker signs are summed, so that the lines still lead to the score. */
function reasoning({ baseline, evidence, score, probability }: Example): Markup[] {
  if (baseline === undefined || score === undefined) return [];
  const rest = evidence.slice(SIGNS_SHOWN);
  const contribution = rest.reduce((sum, sign) => sum + sign.contribution, 0);
  return [
    line(chanceText(sigmoid(baseline)), 'a typical candidate, before any evidence'),
    ...evidence.slice(0, SIGNS_SHOWN).map(signLine),
    ...(rest.length > 0
      ? [signLine({ text: `the rest: ${counted(rest.length, 'weaker sign')}`, contribution })]
      : []),
    line(chanceText(score), 'the score of the pair alone'),
    ...(probability === undefined
      ? []
      : [line(chanceText(probability), 'the final probability, with rivals and linked cookies weighed')]),
  ];
}

export function exampleCard(example: Example): Markup {
  const { outcome, probability, cookies } = example;
  const chance = probability === undefined ? 'never a candidate' : `probability ${chanceText(probability)}`;
  return markup`<article class="${outcome}">
    <h3><span>${TITLES[outcome]}</span><small>${chance}</small></h3>
    <table>${Object.entries(FIELDS).map(([name, valuesOf]) => fieldRow(name, cookies.map(valuesOf)))}</table>
    <ul>${reasoning(example)}</ul>
  </article>`;
}

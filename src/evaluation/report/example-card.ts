import { counted, percent } from '../../wording.js';
import type { CookieSummary, Example } from '../results.js';
import { type Markup, markup } from './markup.js';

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

export function exampleCard({ outcome, probability, cookies, evidence }: Example): Markup {
  const chance = probability === undefined ? 'never a candidate' : `probability ${percent(probability)}`;
  return markup`<article class="${outcome}">
    <h3><span>${TITLES[outcome]}</span><small>${chance}</small></h3>
    <table>${Object.entries(FIELDS).map(([name, valuesOf]) => fieldRow(name, cookies.map(valuesOf)))}</table>
    <ul>${evidence.map(({ text, contribution }) => {
      const [side, sign] = contribution > 0 ? ['for', '+'] : ['against', '−'];
      return markup`<li class="${side}"><b>${sign}${Math.abs(contribution).toFixed(2)}</b>${text}</li>`;
    })}</ul>
  </article>`;
}

import { percent } from '../../support/wording.js';
import { type Markup, markup } from './markup.js';

/** Both coordinates run from 0 to 1. */
export interface Spot {
  x: number;
  y: number;
}

export interface Series {
  /** Picks its colour in the style sheet. */
  id: string;
  label: string;
  line: Spot[];
  dots: (Spot & { tip: string; radius?: number })[];
}

export interface Chart {
  title: string;
  caption: string;
  xLabel: string;
  yLabel: string;
  xTicks?: { x: number; label: string }[];
  diagonal?: boolean;
  series: Series[];
}

const SHARES = [0, 0.2, 0.4, 0.6, 0.8, 1];
/** With more than these, a phone shows every other label. */
const MOST_TICK_CHARACTERS = 24;

// Places are percentages of the plot, so that text keeps its size however narrow the chart is.
const across = (x: number): number => Number((100 * x).toFixed(2));
const up = (y: number): number => across(1 - y);
const tick = (share: number): string => `${Math.round(100 * share)}%`;

function draw({ id, line, dots }: Series): Markup {
  return markup`<g class="series ${id}">
    <svg viewBox="0 0 100 100" preserveAspectRatio="none"><polyline points="${line.map(({ x, y }) => `${across(x)},${up(y)}`).join(' ')}"/></svg>
    ${dots.map(({ x, y, tip, radius = 3.5 }) => markup`<circle cx="${across(x)}%" cy="${up(y)}%" r="${radius}"><title>${tip}</title></circle>`)}
  </g>`;
}

/** Drawn with strokes, because a printer leaves out backgrounds. */
function legendOf({ id, label }: Series): Markup {
  return markup`<li><svg class="series ${id}" width="26" height="10" aria-hidden="true"><polyline points="0,5 26,5"/></svg>${label}</li>`;
}

export function lineChart(chart: Chart): Markup {
  const { title, caption, xLabel, yLabel, series } = chart;
  const xTicks = chart.xTicks ?? SHARES.map((x) => ({ x, label: tick(x) }));
  const isCrowded = xTicks.map(({ label }) => label).join('').length > MOST_TICK_CHARACTERS;
  return markup`<figure>
    <h3>${title}</h3>
    <figcaption>${caption}</figcaption>
    <div class="plot"><svg role="img" aria-label="${title}">
      ${SHARES.map(
        (y) => markup`<line x2="100%" y1="${up(y)}%" y2="${up(y)}%"/>
          <text x="-8" y="${up(y)}%" dy="4" text-anchor="end">${tick(y)}</text>`,
      )}
      ${xTicks.map(({ x, label }, at) => markup`<text class="${isCrowded && at % 2 === 1 && 'crowded'}" x="${across(x)}%" y="100%" dy="18">${label}</text>`)}
      <text x="50%" y="100%" dy="36">${xLabel}</text>
      <text x="-38" y="-16" text-anchor="start">${yLabel}</text>
      ${chart.diagonal && markup`<line class="ideal" y1="100%" x2="100%"/>`}
      ${series.toReversed().map(draw)}
    </svg></div>
    <ul class="legend">${series.map(legendOf)}</ul>
  </figure>`;
}

export interface Bars {
  id: string;
  label: string;
  bars: { label: string; share: number }[];
}

export function barChart(title: string, caption: string, groups: readonly Bars[]): Markup {
  const longest = Math.max(...groups.flatMap(({ bars }) => bars.map(({ share }) => share)), 0.01);
  return markup`<figure>
    <h3>${title}</h3>
    <figcaption>${caption}</figcaption>
    <div class="bars">${groups.map(
      ({ id, label, bars }) =>
        markup`<h4>${label}</h4>${bars.map(
          (bar) => markup`<span>${bar.label}</span>
          <i class="${id}" style="width: ${percent(bar.share / longest)}"></i>
          <b>${percent(bar.share)}</b>`,
        )}`,
    )}</div>
  </figure>`;
}

import { percent } from '../../wording.js';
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

const SIZE = { width: 480, height: 320 };
const PLOT = { left: 52, right: 458, top: 12, bottom: 276 };
const SHARES = [0, 0.2, 0.4, 0.6, 0.8, 1];

const across = (x: number): number => Number((PLOT.left + x * (PLOT.right - PLOT.left)).toFixed(1));
const up = (y: number): number => Number((PLOT.bottom - y * (PLOT.bottom - PLOT.top)).toFixed(1));
const tick = (share: number): string => `${Math.round(100 * share)}%`;

function draw({ id, line, dots }: Series): Markup {
  return markup`<g class="series ${id}">
    <polyline points="${line.map(({ x, y }) => `${across(x)},${up(y)}`).join(' ')}"/>
    ${dots.map(({ x, y, tip, radius = 3.5 }) => markup`<circle cx="${across(x)}" cy="${up(y)}" r="${radius}"><title>${tip}</title></circle>`)}
  </g>`;
}

export function lineChart(chart: Chart): Markup {
  const { title, caption, xLabel, yLabel, series } = chart;
  const xTicks = chart.xTicks ?? SHARES.map((x) => ({ x, label: tick(x) }));
  return markup`<figure>
    <h3>${title}</h3>
    <figcaption>${caption}</figcaption>
    <svg viewBox="0 0 ${SIZE.width} ${SIZE.height}" role="img" aria-label="${title}">
      ${SHARES.map(
        (y) => markup`<line x1="${PLOT.left}" x2="${PLOT.right}" y1="${up(y)}" y2="${up(y)}"/>
          <text x="${PLOT.left - 8}" y="${up(y) + 4}" text-anchor="end">${tick(y)}</text>`,
      )}
      ${xTicks.map(({ x, label }) => markup`<text x="${across(x)}" y="${PLOT.bottom + 18}">${label}</text>`)}
      <text x="${across(0.5)}" y="${SIZE.height - 6}">${xLabel}</text>
      <text transform="translate(11 ${up(0.5)}) rotate(-90)">${yLabel}</text>
      ${chart.diagonal && markup`<line class="ideal" x1="${across(0)}" y1="${up(0)}" x2="${across(1)}" y2="${up(1)}"/>`}
      ${series.toReversed().map(draw)}
    </svg>
    <ul class="legend">${series.map(({ id, label }) => markup`<li class="${id}">${label}</li>`)}</ul>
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

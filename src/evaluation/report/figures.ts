import { counted, percent } from '../../support/wording.js';
import { type MethodRow, type Protocol, RANKS, type Replay } from '../results.js';
import { barChart, lineChart, type Series } from './charts.js';
import type { Markup } from './markup.js';
import { importanceBySignal } from './signal-names.js';

const FEATURES_SHOWN = 6;
/** The share of so few pairs is mostly noise. */
const LEAST_PAIRS_IN_BIN = 10;

export function precisionRecallFigure(methods: readonly MethodRow[]): Markup {
  return lineChart({
    title: 'Precision and recall',
    caption: 'Lines are all thresholds, and dots the links that were made.',
    xLabel: 'Recall',
    yLabel: 'Precision',
    series: methods.map(({ id, label, curve, measures }) => {
      const [x, y] = [measures.recall?.mean ?? 0, measures.precision?.mean ?? 0];
      const tip = `${label}: precision ${percent(y)}, recall ${percent(x)}`;
      const line = curve.map(({ recall, precision }) => ({ x: recall, y: precision }));
      return { id, label, line, dots: measures.precision ? [{ x, y, tip, radius: 5.5 }] : [] };
    }),
  });
}

export function calibrationFigure(methods: readonly MethodRow[]): Markup {
  return lineChart({
    title: 'Calibration',
    caption: 'On the diagonal, a probability means what it says.',
    xLabel: 'Claimed probability',
    yLabel: 'Pairs that are right',
    diagonal: true,
    series: methods
      .filter(({ id }) => id === 'default' || id === 'paper')
      .map(({ id, label, calibration }) => {
        const dots = calibration
          .filter(({ pairs }) => pairs >= LEAST_PAIRS_IN_BIN)
          .map(({ claimed, observed, pairs }) => ({
            x: claimed,
            y: observed,
            radius: Math.min(7, Math.round(1 + 1.5 * Math.log10(pairs))),
            tip: `${label}: ${counted(pairs, 'pair')} at ${percent(claimed)}, ${percent(observed)} right`,
          }));
        return { id, label, line: dots, dots };
      }),
  });
}

export function topNFigure({ methods, views }: Protocol): Markup {
  const place = (rank: number): number => Math.log(rank / RANKS[0]) / Math.log(50 / RANKS[0]);
  const baselines = views.filter(({ id }) => id === 'levels' || id === 'doc2vec');
  return lineChart({
    title: 'TopN',
    caption: "The share of a cookie's true matches among its N best candidates.",
    xLabel: 'N',
    yLabel: 'True matches found',
    xTicks: RANKS.map((rank) => ({ x: place(rank), label: String(rank) })),
    series: [...methods, ...baselines].map(({ id, label, measures }): Series => {
      const dots = RANKS.map((rank) => {
        const y = measures[`top${rank}`]?.mean ?? 0;
        return { x: place(rank), y, tip: `${label}: Top${rank} ${percent(y)}` };
      });
      return { id, label, line: dots, dots };
    }),
  });
}

/** What a model's shares of importance are shares of. The two kinds of model measure it differently. */
export function importanceMeaning(method: string): string {
  return method === 'default'
    ? "share of all that moves pairs' scores"
    : "share of the trees' gain in training";
}

export function importanceFigure(methods: readonly MethodRow[]): Markup {
  const groups = methods
    .filter(({ id }) => id === 'default' || id === 'paper')
    .map(({ id, label, importance }) => ({
      id,
      label: `${label}: ${importanceMeaning(id)}`,
      bars: importanceBySignal(importance).slice(0, FEATURES_SHOWN),
    }));
  return barChart(
    'Feature importance',
    'The signals that count most. The two methods are measured differently.',
    groups,
  );
}

export function timeToMatchFigure({ matchedWithin }: Replay): Markup {
  const dots = matchedWithin.map(({ label, share }, at) => ({
    x: at / (matchedWithin.length - 1),
    y: share,
    label,
    tip: `${label}: ${percent(share)}`,
  }));
  return lineChart({
    title: 'Time to match',
    caption: 'New cookies of people seen before, with a right link.',
    xLabel: "Time since the cookie's first event",
    yLabel: 'Returning cookies matched',
    xTicks: dots,
    series: [{ id: 'default', label: 'Default method', line: dots, dots }],
  });
}

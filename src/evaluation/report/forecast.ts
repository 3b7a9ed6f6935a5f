import {
  describeLoginShare,
  describeScreening,
  howToBeSurer,
  rangeOf,
  WHY_UNMEASURED,
  withInterval,
} from '../../training/describe.js';
import { counted, grouped, percent } from '../../support/wording.js';
import type { Forecast } from '../results.js';
import { barChart, lineChart, type Series } from './charts.js';
import { importanceMeaning } from './figures.js';
import type { Markup } from './markup.js';
import { importanceBySignal } from './signal-names.js';
import type { TextTable } from './table.js';

export const FORECAST_TITLE = 'What match will do';
const SIGNALS_SHOWN = 10;

export function forecastSummary(forecast: Forecast): string[] {
  const { model, cookies, labelledCookies, chosen, thinned } = forecast;
  const lines = [
    thinned &&
      `Logins were thinned to ${percent(thinned.people)} of the people, on ${percent(thinned.cookies)} of their cookies.`,
    `The ${model.saved ? 'saved' : 'newly trained'} model ${model.version} matches all ${counted(cookies, 'cookie')}, ` +
      `of which ${grouped(labelledCookies)} have a login.`,
    describeLoginShare(forecast.loginShare),
    chosen.unmeasured
      ? WHY_UNMEASURED[chosen.unmeasured]
      : chosen.recall > 0 &&
        `At the threshold ${chosen.threshold.toFixed(3)}, expect precision ${withInterval(chosen.precision, chosen.precisionInterval)} and recall ${withInterval(chosen.recall, chosen.recallInterval)}, with 90% intervals.`,
    howToBeSurer(chosen),
    forecast.warning,
    thinned &&
      (thinned.measured.claimedPrecision === 0
        ? 'The withheld logins tested no link.'
        : `By the withheld logins, precision was ${percent(thinned.measured.precision)} where the links claimed ` +
          `${percent(thinned.measured.claimedPrecision)}, and recall was ${percent(thinned.measured.recall)}.`),
    ...describeScreening(forecast.screening),
  ];
  return lines.filter((line) => typeof line === 'string');
}

function cellsOf({
  threshold,
  precision,
  recall,
  precisionInterval,
  recallInterval,
}: Forecast['chosen']): string[] {
  if (precision === null) return [threshold.toFixed(3), 'not known', 'not known', ''];
  if (recall === 0) return ['links nothing', '', '', ''];
  return [
    threshold.toFixed(3),
    withInterval(precision, precisionInterval),
    withInterval(recall, recallInterval),
    grouped(Math.round(1000 * (1 - precision))),
  ];
}

export function operatingPointsTable({ choices }: Forecast): TextTable {
  const idle = choices.filter(({ point }) => point.recall === 0);
  // The reason for one precision is that for all higher ones.
  const reasons = [idle.find(({ precision }) => !precision), idle.find(({ precision }) => precision)].flatMap(
    (choice) => (choice ? (choice.warning ?? 'No held-out pair in these events reached the threshold.') : []),
  );
  return {
    title: 'Operating points',
    header: ['Flag to pass', 'Threshold', 'Precision', 'Recall', 'Wrong links in 1,000'],
    rows: choices.map(({ precision, point }) => [
      precision ? `--precision ${precision}` : 'None',
      ...cellsOf(point),
    ]),
    note: idle.length > 0 ? `Why a row links nothing: ${[...new Set(reasons)].join(' ')}` : undefined,
  };
}

/** Each is a name, a figure and what the figure means. */
export function forecastHeadlines({ chosen }: Forecast): string[][] {
  if (chosen.unmeasured) return [['Precision', 'Not known', 'at this threshold']];
  if (chosen.recall === 0) return [['Links by behaviour', 'None', 'with these settings']];
  const [threshold, , , wrong] = cellsOf(chosen);
  return [
    [
      'Precision',
      percent(chosen.precision),
      `of links will be right, probably ${rangeOf(chosen.precisionInterval)}`,
    ],
    [
      'Recall',
      percent(chosen.recall),
      `of true pairs will be linked, probably ${rangeOf(chosen.recallInterval)}`,
    ],
    ['Wrong links', wrong, 'in every 1,000 links'],
    ['Threshold', threshold, 'is the least probability linked'],
  ];
}

function thresholdFigure({ curve, chosen }: Forecast): Markup {
  const seriesOf = (id: string, label: string, measure: 'precision' | 'recall'): Series => ({
    id,
    label,
    line: curve.map((point) => ({ x: point.threshold, y: point[measure] })),
    dots:
      !chosen.unmeasured && chosen.recall > 0
        ? [
            {
              x: chosen.threshold,
              y: chosen[measure],
              tip: `${label} ${percent(chosen[measure])}`,
              radius: 5.5,
            },
          ]
        : [],
  });
  return lineChart({
    title: 'What each threshold gives',
    caption: 'To choose another, pass it as --threshold. The dots are your settings.',
    xLabel: 'Threshold',
    yLabel: 'Precision and recall',
    xTicks: [0, 0.2, 0.4, 0.6, 0.8, 1].map((x) => ({ x, label: String(x) })),
    series: [seriesOf('default', 'Precision', 'precision'), seriesOf('recall', 'Recall', 'recall')],
  });
}

function signalsFigure({ model, importance }: Forecast): Markup {
  const bars = importanceBySignal(importance).slice(0, SIGNALS_SHOWN);
  const caption = `Each signal's ${importanceMeaning(model.method)}, before rivals are weighed.`;
  return barChart('What the model relies on', caption, [
    { id: 'default', label: `Model ${model.version}`, bars },
  ]);
}

export function forecastFigures(forecast: Forecast): Markup[] {
  return [thresholdFigure, curveFigure, signalsFigure].map((figure) => figure(forecast));
}

function curveFigure({ curve, chosen }: Forecast): Markup {
  return lineChart({
    title: 'Precision and recall in the whole pool',
    caption: 'The line is every threshold, and the dot is the one that your settings choose.',
    xLabel: 'Recall',
    yLabel: 'Precision',
    series: [
      {
        id: 'default',
        label: 'What match will do',
        line: curve.map(({ recall, precision }) => ({ x: recall, y: precision })),
        dots:
          !chosen.unmeasured && chosen.recall > 0
            ? [
                {
                  x: chosen.recall,
                  y: chosen.precision,
                  tip: `Precision ${percent(chosen.precision)}, recall ${percent(chosen.recall)}`,
                  radius: 5.5,
                },
              ]
            : [],
      },
    ],
  });
}

import type { CurvePoint } from '../../ml/quality.js';
import { describeLoginShare, describeScreening } from '../../model/describe.js';
import { counted, grouped, percent } from '../../wording.js';
import type { Forecast } from '../results.js';
import { lineChart } from './charts.js';
import type { TextTable } from './contents.js';
import type { Markup } from './markup.js';

export const FORECAST_TITLE = 'What match will do';

export function forecastSummary(forecast: Forecast): string[] {
  const { model, cookies, labelledCookies, chosen, thinned } = forecast;
  const lines = [
    thinned &&
      `Logins were thinned to ${percent(thinned.people)} of the people, on ${percent(thinned.cookies)} of their cookies.`,
    `The ${model.saved ? 'saved' : 'newly trained'} model ${model.version} matches all ${counted(cookies, 'cookie')}, ` +
      `of which ${grouped(labelledCookies)} have a login.`,
    describeLoginShare(forecast.loginShare),
    chosen.recall > 0 &&
      `At the threshold ${chosen.threshold.toFixed(3)}, expect precision ${percent(chosen.precision)} and recall ${percent(chosen.recall)}.`,
    forecast.warning,
    thinned &&
      `By the withheld logins, precision was ${percent(thinned.measured.precision)} where the links claimed ` +
        `${percent(thinned.measured.claimedPrecision)}, and recall was ${percent(thinned.measured.recall)}.`,
    ...describeScreening(forecast.screening),
  ];
  return lines.filter((line) => typeof line === 'string');
}

function cellsOf({ threshold, precision, recall }: CurvePoint): string[] {
  if (recall === 0) return ['links nothing', '', '', ''];
  return [
    threshold.toFixed(3),
    percent(precision),
    percent(recall),
    grouped(Math.round(1000 * (1 - precision))),
  ];
}

export function operatingPointsTable({ choices }: Forecast): TextTable {
  return {
    title: 'Operating points',
    header: ['Flag to pass', 'Threshold', 'Precision', 'Recall', 'Wrong links in 1,000'],
    rows: choices.map(({ precision, point }) => [
      precision ? `--precision ${precision}` : 'None',
      ...cellsOf(point),
    ]),
  };
}

export function forecastFigure({ curve, chosen }: Forecast): Markup {
  const tip = `Precision ${percent(chosen.precision)}, recall ${percent(chosen.recall)}`;
  return lineChart({
    title: 'Precision and recall in the whole pool',
    caption: 'The line is every threshold, and the dot is the one that your settings choose.',
    xLabel: 'Recall',
    yLabel: 'Precision',
    series: [
      {
        id: 'default',
        label: 'match',
        line: curve.map(({ recall, precision }) => ({ x: recall, y: precision })),
        dots: chosen.recall > 0 ? [{ x: chosen.recall, y: chosen.precision, tip, radius: 5.5 }] : [],
      },
    ],
  });
}

import { counted, percent } from '../../support/wording.js';
import { type Measure, type Protocol, RANKS, type Replay, type Row, type Spread } from '../results.js';
import type { TextTable } from './table.js';

// What the terminal and the page both say.

const COLUMNS: Record<Measure, string> = {
  top3: 'Top3',
  top5: 'Top5',
  top10: 'Top10',
  top18: 'Top18',
  top50: 'Top50',
  precision: 'Precision',
  claimedPrecision: 'Claimed',
  recall: 'Recall',
  f1: 'F1',
  aucpr: 'AUCPR',
};

const RIVALS: Record<string, string> = {
  paper: "the paper's method",
  reduced: "the paper's reduced model",
  levels: 'the TF-IDF baseline',
  doc2vec: 'the Doc2Vec baseline',
};

const METHOD_MEASURES: Measure[] = [
  'precision',
  'claimedPrecision',
  'recall',
  'f1',
  'aucpr',
  'top5',
  'top50',
];
const RANK_MEASURES = RANKS.map((rank): Measure => `top${rank}`);

export function spreadText(spread: Spread | undefined): string {
  if (spread === undefined) return '';
  const deviation = spread.deviation === undefined ? '' : ` ± ${(100 * spread.deviation).toFixed(1)}`;
  return `${(100 * spread.mean).toFixed(1)}${deviation}`;
}

function cellOf({ measures }: Row, measure: Measure): string {
  const linksNothing = measures.f1 !== undefined && measures.precision === undefined;
  return linksNothing && measure === 'precision' ? 'no links' : spreadText(measures[measure]);
}

/** How the default method stands beside the paper's and the baselines. */
export function methodsSentence(protocol: Protocol): string {
  const { methods, views, truePairs } = protocol;
  const compare = (measure: Measure, rows: readonly Row[]): string => {
    const figure = ({ measures }: Row): string => percent(measures[measure]?.mean ?? 0);
    const others = rows.flatMap((row) => (row.id in RIVALS ? `${figure(row)} for ${RIVALS[row.id]}` : []));
    return (
      figure(methods[0]) +
      (others.length > 0 ? `, against ${new Intl.ListFormat('en-GB').format(others)}` : '')
    );
  };
  return (
    `On a sample of labelled cookies with ${counted(truePairs, 'true pair')}, ${protocolTitle(protocol).toLowerCase()}, ` +
    `the default method's F1 is ${compare('f1', methods)}. ` +
    `The share of true matches among its five best candidates is ${compare('top5', [...methods, ...views])}.`
  );
}

function tableOf(title: string, subject: string, rows: readonly Row[], measures: Measure[]): TextTable {
  return {
    title,
    header: [subject, ...measures.map((measure) => COLUMNS[measure])],
    rows: rows.map((row) => [row.label, ...measures.map((measure) => cellOf(row, measure))]),
  };
}

export function tablesOf({
  methods,
  views,
  fusion,
}: Protocol): Record<'methods' | 'views' | 'fusion', TextTable> {
  return {
    methods: tableOf('Matching', 'Method, %', methods, METHOD_MEASURES),
    views: tableOf('Each view alone', 'View, %', views, RANK_MEASURES),
    fusion: tableOf('Views added one at a time', 'Fusion, %', fusion, RANK_MEASURES),
  };
}

/** The default method at both sizes of pool. */
export function poolSizeTable(sample: Protocol, larger: Protocol): TextTable {
  const rows = [larger, sample].map(({ methods, poolCookies }) => ({
    ...methods[0],
    label: counted(poolCookies, 'cookie'),
  }));
  return tableOf('The default method by size of pool', 'Pool, %', rows, METHOD_MEASURES);
}

export function protocolTitle({ split }: Protocol): string {
  return split === 'time' ? 'Split by time' : 'Split by person';
}

export function protocolSummary({ split, runs, poolCookies, testedCookies, truePairs }: Protocol): string {
  const pairs = counted(truePairs, 'true pair');
  if (split === 'time') {
    return (
      `The 70% of cookies seen first train. The other ${counted(testedCookies, 'cookie')} are matched ` +
      `against all ${poolCookies.toLocaleString('en')}, with ${pairs} to find.`
    );
  }
  const spread = runs > 1 ? ` Mean ± standard deviation of ${runs} random splits.` : '';
  return (
    `70% of people train. The others' ${counted(testedCookies, 'cookie')} are matched among themselves, ` +
    `with ${pairs} to find.${spread}`
  );
}

export function durationText(ms: number): string {
  const seconds = ms / 1000;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${(seconds / 3600).toFixed(1)} h`;
  return `${(seconds / 86_400).toFixed(1)} days`;
}

export function replaySummary({ from, events }: Replay): string {
  return (
    `The default method trains on what was known before ${from.slice(0, 16).replace('T', ' ')} UTC, and then ` +
    `takes the next ${counted(events, 'event')} in order. No decision sees the future.`
  );
}

export function replayTable(replay: Replay): TextTable {
  const { timeToMatch, matchedCookies, returningCookies } = replay;
  const rows = [
    ['Precision at the end', replay.linked > replay.retracted ? percent(replay.precision) : 'no links'],
    ['Recall at the end', percent(replay.recall)],
    ['F1 at the end', percent(replay.f1)],
    [
      'Precision of all links ever made',
      replay.linked > 0 ? percent(replay.precisionWhenLinked) : 'no links',
    ],
    ['Links made and later retracted', `${replay.retracted} of ${replay.linked}`],
    ['Returning cookies matched', `${matchedCookies} of ${returningCookies}`],
  ];
  if (timeToMatch) {
    rows.push(
      ['Time to match, median', durationText(timeToMatch.medianMs)],
      ['Time to match, 90th percentile', durationText(timeToMatch.p90Ms)],
      ['Events until the match, median', String(timeToMatch.medianEvents)],
    );
  }
  return { title: 'Replay in event order', header: ['Replay', 'Default method'], rows };
}

// What `match` says of its results, in the terminal and on the page alike.
import type { Summary } from '../batch/summary/summary.js';
import type { TextTable } from '../evaluation/report/table.js';
import { worthSentence, worthTable } from '../evaluation/report/worth.js';
import { expectedAt } from '../linking/expected.js';
import { operatingPoint } from '../linking/operating-point.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import { counted, grouped } from '../support/wording.js';
import { describeModel, describeScreening, whyFewLinks } from '../training/describe.js';
import type { Model } from '../training/model.js';

export interface SummaryText {
  sentence: string;
  table: TextTable;
  findings: string[];
  /** The finding that says why little or nothing was linked. */
  warning?: string;
}

function describeLinks({
  pairs,
  setAside,
  estimatedPeopleInterval: interval,
  ...summary
}: Summary): string[] {
  const proven = pairs.identifier > 0 ? `, ${grouped(pairs.identifier)} by identifier` : '';
  const { shared_device: shared, crawler } = setAside;
  return [
    `Linked ${counted(summary.cookies, 'cookie')} into ${counted(summary.travellers, 'traveller')}: ` +
      `${counted(pairs.behaviour, 'pair')} by behaviour${proven} and ${grouped(pairs.login)} by login.`,
    `The number of people behind them is about ${grouped(summary.estimatedPeople)} (${grouped(interval.low)} to ${grouped(interval.high)}).`,
    ...(shared + crawler > 0
      ? [`Set aside ${counted(shared, 'shared device')} and ${counted(crawler, 'crawler')}.`]
      : []),
    ...describeScreening(summary),
  ];
}

export function summaryText(summary: Summary, model: Model, settings: LinkingSettings): SummaryText {
  const expected = model.verified ? expectedAt(operatingPoint(model, settings), model) : undefined;
  return {
    sentence: worthSentence(summary),
    table: worthTable(summary, expected),
    findings: [...describeModel(model, settings), ...describeLinks(summary)],
    warning: whyFewLinks(model, settings),
  };
}

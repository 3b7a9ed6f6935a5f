import type { Evaluation } from '../results.js';
import {
  methodsSentence,
  poolSizeTable,
  protocolSummary,
  protocolTitle,
  replaySummary,
  replayTable,
  tablesOf,
} from './contents.js';
import { FORECAST_TITLE, forecastSummary, operatingPointsTable } from './forecast.js';
import { layOut, wrap } from './table.js';
import { worthSentence, worthTable } from './worth.js';

const SAMPLE = ' (on a sample of labelled cookies, for comparison only)';

export function terminalReport({ forecast, protocols, largerPool, replay, notes }: Evaluation): string {
  const blocks = protocols.flatMap((protocol) => [
    `${protocolTitle(protocol).toUpperCase()}${SAMPLE}\n${wrap(protocolSummary(protocol))}`,
    ...Object.values(tablesOf(protocol))
      .filter(({ rows }) => rows.length > 0)
      .map(layOut),
  ]);
  if (forecast) {
    const summary = wrap(forecastSummary(forecast).join(' '));
    blocks.unshift(`${FORECAST_TITLE.toUpperCase()}\n${summary}`, layOut(operatingPointsTable(forecast)));
  }
  if (protocols.length > 0) blocks.unshift(wrap(methodsSentence(protocols[0])));
  if (forecast)
    blocks.unshift(wrap(worthSentence(forecast.worth)), layOut(worthTable(forecast.worth, forecast.chosen)));
  if (largerPool) {
    const table = poolSizeTable(protocols[0], largerPool);
    blocks.push(`${table.title.toUpperCase()}${SAMPLE}\n${wrap(protocolSummary(largerPool))}`, layOut(table));
  }
  if (replay) {
    const table = replayTable(replay);
    blocks.push(`${table.title.toUpperCase()}${SAMPLE}\n${wrap(replaySummary(replay))}`, layOut(table));
  }
  blocks.push(['NOTES', ...notes.map((note) => `- ${wrap(note, '  ')}`)].join('\n'));
  return `${blocks.join('\n\n')}\n`;
}

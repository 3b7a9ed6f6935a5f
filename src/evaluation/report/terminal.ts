import type { Evaluation } from '../results.js';
import {
  poolSizeTable,
  protocolSummary,
  protocolTitle,
  replaySummary,
  replayTable,
  tablesOf,
  type TextTable,
} from './contents.js';
import { FORECAST_TITLE, forecastSummary, operatingPointsTable } from './forecast.js';

const LINE_WIDTH = 100;
const SAMPLE = ' (on a sample of labelled cookies, for comparison only)';

export function layOut({ header, rows }: Omit<TextTable, 'title'>): string {
  const widths = header.map((_, column) =>
    Math.max(...[header, ...rows].map((cells) => cells[column].length)),
  );
  const line = (cells: string[]): string =>
    cells
      .map((cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column])))
      .join('  ');
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

function wrap(text: string, indent: string = ''): string {
  return text.replace(new RegExp(`(?!.{0,${LINE_WIDTH}}$)(.{1,${LINE_WIDTH}}) `, 'g'), `$1\n${indent}`);
}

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

// One table, for the terminal and for a page.
import { type Markup, markup } from './markup.js';

export interface TextTable {
  title: string;
  header: string[];
  rows: string[][];
  /** Goes below it. */
  note?: string;
}

const LINE_WIDTH = 100;

export function wrap(text: string, indent: string = ''): string {
  return text.replace(new RegExp(`(?!.{0,${LINE_WIDTH}}$)(.{1,${LINE_WIDTH}}) `, 'g'), `$1\n${indent}`);
}

export function layOut({ header, rows, note }: Omit<TextTable, 'title'>): string {
  const widths = header.map((_, column) =>
    Math.max(...[header, ...rows].map((cells) => cells[column].length)),
  );
  const line = (cells: string[]): string =>
    cells
      .map((cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column])))
      .join('  ');
  const lines = [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line);
  return [...lines, ...(note ? [wrap(note)] : [])].join('\n');
}

export function tableCard({ title, header, rows, note }: TextTable, kind: string = ''): Markup | false {
  const cell = (text: string): Markup => {
    // A deviation or an interval is set smaller.
    const [value, rest] = text.split(/ (?=[±(])/);
    return markup`<td>${value}${rest !== undefined && markup` <small>${rest}</small>`}</td>`;
  };
  return (
    rows.length > 0 &&
    markup`<div class="card ${kind}"><h3>${title}</h3><div class="scroll"><table>
      <thead><tr>${header.map((name) => markup`<th scope="col">${name}</th>`)}</tr></thead>
      <tbody>${rows.map(([label, ...cells]) => markup`<tr><th scope="row">${label}</th>${cells.map(cell)}</tr>`)}</tbody>
    </table></div>${note !== undefined && markup`<p class="note">${note}</p>`}</div>`
  );
}

import { counted, percent } from '../../wording.js';
import type { Evaluation, Forecast, Measure, Protocol, Replay } from '../results.js';
import { exampleCard } from './example-card.js';
import {
  calibrationFigure,
  importanceFigure,
  precisionRecallFigure,
  timeToMatchFigure,
  topNFigure,
} from './figures.js';
import { FORECAST_TITLE, forecastFigure, forecastSummary, operatingPointsTable } from './forecast.js';
import { Markup, markup } from './markup.js';
import { STYLE } from './style.js';
import {
  poolSizeTable,
  protocolSummary,
  protocolTitle,
  replaySummary,
  replayTable,
  tablesOf,
  type TextTable,
} from './contents.js';

const TERMS = {
  Precision: 'The share of links that join two cookies of one person.',
  Claimed: "The links' mean probability. It should be close to precision.",
  Recall: 'The share of all true pairs that were linked, counting those that were never candidates.',
  F1: 'The harmonic mean of precision and recall.',
  AUCPR: 'The area under the precision-recall curve, which depends on no threshold.',
  TopN: "The mean share of a cookie's true matches among its N best candidates.",
  Paper:
    '“Multi-view user representation learning for user matching without personal information”, run on this data.',
};

function tableCard({ title, header, rows }: TextTable, kind: string = ''): Markup | false {
  const cell = (text: string): Markup => {
    const [value, deviation] = text.split(' ± ');
    return markup`<td>${value}${deviation !== undefined && markup` <small>± ${deviation}</small>`}</td>`;
  };
  return (
    rows.length > 0 &&
    markup`<div class="card ${kind}"><h3>${title}</h3><div class="scroll"><table>
      <thead><tr>${header.map((name) => markup`<th scope="col">${name}</th>`)}</tr></thead>
      <tbody>${rows.map(([label, ...cells]) => markup`<tr><th scope="row">${label}</th>${cells.map(cell)}</tr>`)}</tbody>
    </table></div></div>`
  );
}

function headlines(protocol: Protocol): Markup {
  const share = (method: string, measure: Measure): string | undefined => {
    const spread = protocol.methods.find(({ id }) => id === method)?.measures[measure];
    return spread && percent(spread.mean);
  };
  const cards: [string, Measure, string][] = [
    ['Precision', 'precision', 'of links are right'],
    ['Recall', 'recall', 'of true pairs are linked'],
    ['F1', 'f1', 'balances the two'],
    ['Top5', 'top5', 'of matches rank in the top 5'],
  ];
  return markup`<div class="headlines">${cards.map(([name, measure, meaning]) => {
    const paper = share('paper', measure);
    return markup`<div class="card"><h3>${name}</h3><strong>${share('default', measure)}</strong>${meaning}
      ${paper !== undefined && markup`<p>The paper's method: ${paper}</p>`}</div>`;
  })}</div>`;
}

interface Section {
  id: string;
  title: string;
  body: Markup;
}

function forecastSection(forecast: Forecast): Section {
  const body = markup`<p>${forecastSummary(forecast).join(' ')}</p>
    <div class="pair">${forecastFigure(forecast)}${tableCard(operatingPointsTable(forecast))}</div>`;
  return { id: 'forecast', title: FORECAST_TITLE, body };
}

function protocolSection(protocol: Protocol): Section {
  const { methods } = protocol;
  const tables = tablesOf(protocol);
  const body = markup`<p>${protocolSummary(protocol)}</p>
    ${tableCard(tables.methods, 'methods')}
    <div class="pair">
      ${precisionRecallFigure(methods)}${calibrationFigure(methods)}
      ${topNFigure(protocol)}${importanceFigure(methods)}
      ${tableCard(tables.views)}${tableCard(tables.fusion)}
    </div>`;
  return { id: protocol.split, title: protocolTitle(protocol), body };
}

function replaySection(replay: Replay): Section {
  const table = replayTable(replay);
  const body = markup`<p>${replaySummary(replay)}</p>
    <div class="pair">${timeToMatchFigure(replay)}${tableCard({ ...table, title: 'Outcome' })}</div>`;
  return { id: 'replay', title: table.title, body };
}

function examplesSection(protocol: Protocol): Section {
  const body = markup`<p>From the default method, ${protocolTitle(protocol).toLowerCase()}: right links and misses from
    across the range of probabilities, and the most confident mistakes. What the two cookies share is marked. Reasons are
    shares of the pair's own log-odds, before rivals are weighed.</p>
    ${protocol.examples.map(exampleCard)}`;
  return { id: 'examples', title: 'Example matches', body };
}

function notesSection(notes: readonly string[]): Section {
  const body = markup`<ul class="card notes">${notes.map((note) => markup`<li>${note}</li>`)}</ul>
    <dl class="card">${Object.entries(TERMS).map(([term, meaning]) => markup`<dt>${term}</dt><dd>${meaning}</dd>`)}</dl>`;
  return { id: 'notes', title: 'Notes and terms', body };
}

/** One file, with no script and no request. */
export function reportPage({
  input,
  data,
  notes,
  forecast,
  protocols,
  largerPool,
  replay,
}: Evaluation): string {
  const first = largerPool ?? protocols[0];
  const used = largerPool?.poolCookies ?? data.sampledCookies;
  const sections = [
    ...(forecast ? [forecastSection(forecast)] : []),
    ...protocols.map(protocolSection),
    ...(replay ? [replaySection(replay)] : []),
    ...(first.examples.length > 0 ? [examplesSection(first)] : []),
    notesSection(notes),
  ];
  const cookies = counted(data.labelledCookies, 'labelled cookie');
  const scope =
    used < data.labelledCookies
      ? `a sample of ${used.toLocaleString('en')} out of ${cookies}`
      : `all ${cookies}`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>tripstitch evaluation of ${input}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header>
  <h1>How well tripstitch matches ${input}</h1>
  <p>The default method, ${protocolTitle(first).toLowerCase()}, on ${scope}. Matching among more cookies is harder:
    see the <a href="#notes">notes</a>.</p>
  ${headlines(first)}
  ${largerPool && tableCard(poolSizeTable(protocols[0], largerPool), 'methods')}
  ${largerPool && markup`<p>The paper's method is slower, so the comparisons below use the smaller pool.</p>`}
  <nav>${sections.map(({ id, title }) => markup`<a href="#${id}">${title}</a>`)}</nav>
</header>
<main>${sections.map(({ id, title, body }) => markup`<section id="${id}"><h2>${title}</h2>${body}</section>`)}</main>
</body>
</html>
`.text;
}

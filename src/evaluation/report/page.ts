import { counted } from '../../support/wording.js';
import type { Evaluation, Forecast, Protocol, Replay } from '../results.js';
import { factsOf, methodsOf } from './about.js';
import { exampleCard } from './example-card.js';
import {
  calibrationFigure,
  importanceFigure,
  precisionRecallFigure,
  timeToMatchFigure,
  topNFigure,
} from './figures.js';
import {
  FORECAST_TITLE,
  forecastFigures,
  forecastHeadlines,
  forecastSummary,
  operatingPointsTable,
} from './forecast.js';
import { Markup, markup } from './markup.js';
import { STYLE } from './style.js';
import {
  methodsSentence,
  poolSizeTable,
  protocolSummary,
  protocolTitle,
  replaySummary,
  replayTable,
  tablesOf,
} from './contents.js';
import { tableCard } from './table.js';
import { worthSentence, worthTable } from './worth.js';

const TERMS = {
  Precision: 'The share of links that join two cookies of one person.',
  Claimed: "The links' mean probability. It should be close to precision.",
  Recall: 'The share of all true pairs that were linked, counting those that were never candidates.',
  F1: 'The harmonic mean of precision and recall.',
  AUCPR: 'The area under the precision-recall curve, which depends on no threshold.',
  TopN: "The mean share of a cookie's true matches among its N best candidates.",
};

function headlines(cards: readonly string[][]): Markup {
  return markup`<div class="headlines">${cards.map(
    ([name, figure, meaning]) =>
      markup`<div class="card"><h3>${name}</h3><strong>${figure}</strong>${meaning}</div>`,
  )}</div>`;
}

function definitions(terms: readonly [string, string][]): Markup {
  return markup`<dl class="card">${terms.map(([term, meaning]) => markup`<dt>${term}</dt><dd>${meaning}</dd>`)}</dl>`;
}

function lead({ forecast, protocols }: Evaluation): Markup {
  const methods = markup`<p class="lead">${protocols.length > 0 ? methodsSentence(protocols[0]) : 'There are too few labels to compare the method with others.'}</p>`;
  if (!forecast)
    return markup`${methods}<p class="caveat">A pipe can be read only once, so there is no forecast of what <code>match</code> will do.
      Every figure below is from a sample. Pass a file before you choose a threshold.</p>`;
  return markup`<p class="lead">${worthSentence(forecast.worth)}</p>
    ${tableCard(worthTable(forecast.worth, forecast.chosen), 'worth')}
    ${methods}
    <p>Below is a forecast of what <code>match</code> will do on all ${counted(forecast.cookies, 'cookie')}, with model
    ${forecast.model.version}. It is measured by hiding logins and linking those cookies among all the others.</p>
    ${headlines(forecastHeadlines(forecast))}`;
}

const SAMPLE_CAVEAT = markup`<p class="caveat">These figures are from labelled cookies alone, which have fewer look-alikes than
  the whole pool. Use them to compare methods, and not to choose a threshold.</p>`;

interface Section {
  id: string;
  title: string;
  body: Markup;
}

function forecastSection(forecast: Forecast): Section {
  const [byThreshold, ...others] = forecastFigures(forecast);
  const body = markup`<div class="pair">
    <div class="stack">${tableCard(operatingPointsTable(forecast), 'points')}<p>${forecastSummary(forecast).join(' ')}</p></div>
    ${byThreshold}${others}</div>`;
  return { id: 'forecast', title: FORECAST_TITLE, body };
}

function aboutSection(evaluation: Evaluation): Section {
  const body = markup`${definitions(factsOf(evaluation))}${definitions(methodsOf(evaluation))}`;
  return { id: 'about', title: 'Data, settings and methods', body };
}

function poolSizeSection(sample: Protocol, larger: Protocol): Section {
  const body = markup`${SAMPLE_CAVEAT}<p>${protocolSummary(larger)}</p>${tableCard(poolSizeTable(sample, larger), 'methods')}`;
  return { id: 'sizes', title: 'Sample: two sizes of pool', body };
}

function protocolSection(protocol: Protocol): Section {
  const { methods } = protocol;
  const tables = tablesOf(protocol);
  const body = markup`${SAMPLE_CAVEAT}<p>${protocolSummary(protocol)}</p>
    ${tableCard(tables.methods, 'methods')}
    <div class="pair">
      ${precisionRecallFigure(methods)}${calibrationFigure(methods)}
      ${topNFigure(protocol)}${importanceFigure(methods)}
      ${tableCard(tables.views)}${tableCard(tables.fusion)}
    </div>`;
  return { id: protocol.split, title: `Sample: ${protocolTitle(protocol).toLowerCase()}`, body };
}

function replaySection(replay: Replay): Section {
  const table = replayTable(replay);
  const body = markup`${SAMPLE_CAVEAT}<p>${replaySummary(replay)}</p>
    <div class="pair">${timeToMatchFigure(replay)}${tableCard({ ...table, title: 'Outcome' })}</div>`;
  return { id: 'replay', title: `Sample: ${table.title.toLowerCase()}`, body };
}

function examplesSection(protocol: Protocol): Section {
  const body = markup`<p>From the default method, ${protocolTitle(protocol).toLowerCase()}: right links and misses from
    across the range of probabilities, and the most confident mistakes. What the two cookies share is marked. Each sign is
    weighed against what a typical candidate shows, in log-odds: +0.69 doubles the odds.</p>
    ${protocol.examples.map(exampleCard)}`;
  return { id: 'examples', title: 'Sample: example matches', body };
}

function notesSection(notes: readonly string[]): Section {
  const body = markup`<ul class="card notes">${notes.map((note) => markup`<li>${note}</li>`)}</ul>
    ${definitions(Object.entries(TERMS))}`;
  return { id: 'notes', title: 'Notes and terms', body };
}

/** One file, with no script and no request. */
export function reportPage(evaluation: Evaluation): string {
  const { input, notes, forecast, protocols, largerPool, replay } = evaluation;
  const largest = largerPool ?? protocols.at(0);
  const sections = [
    ...(forecast ? [forecastSection(forecast)] : []),
    aboutSection(evaluation),
    ...protocols.map(protocolSection),
    ...(largerPool ? [poolSizeSection(protocols[0], largerPool)] : []),
    ...(replay ? [replaySection(replay)] : []),
    ...(largest && largest.examples.length > 0 ? [examplesSection(largest)] : []),
    notesSection(notes),
  ];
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
  ${lead(evaluation)}
  <nav>${sections.map(({ id, title }) => markup`<a href="#${id}">${title}</a>`)}</nav>
</header>
<main>${sections.map(({ id, title, body }) => markup`<section id="${id}"><h2>${title}</h2>${body}</section>`)}</main>
</body>
</html>
`.text;
}

import { counted, grouped } from '../../support/wording.js';
import type { Evaluation } from '../results.js';

// What a reader needs in order to repeat the evaluation, and to say what each row is.

const METHODS: Record<string, string> = {
  default:
    'What match does: it scores pairs on every signal, weighs their rivals, and groups them into travellers.',
  paper:
    "The classifier of “Multi-view user representation learning for user matching without personal information”, trained on this data. It links each cookie's five nearest, pair by pair.",
  siamese: "The paper's Siamese network over URLs, which links on its cosine alone.",
  reduced: "The paper's model for data without URLs, which uses places, dates and sites.",
  levels:
    "A baseline from the paper: the TF-IDF cosine of the URLs' path prefixes. It ranks candidates and links none.",
  doc2vec:
    'A baseline from the paper: the cosine of Doc2Vec vectors of the same prefixes. It ranks candidates and links none.',
};

function flagsOf(settings: Evaluation['settings']): string {
  const flag = (name: string): string =>
    `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
  return Object.entries(settings)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${flag(name)} ${[value].flat().join(',')}`)
    .join(' ');
}

export function factsOf({ input, labels, data, settings, forecast }: Evaluation): [string, string][] {
  const cookies = forecast ? ` of ${counted(forecast.cookies, 'cookie')}` : '';
  const span = forecast?.period
    ? `, from ${forecast.period.map((time) => time.slice(0, 10)).join(' to ')}`
    : '';
  const model = forecast?.model;
  return [
    ['Events', `${input}: ${counted(data.events, 'event')}${cookies}${span}.`],
    [
      'Labels',
      `${labels ?? 'The logins in the events'}: ${counted(data.labelledCookies, 'labelled cookie')}.`,
    ],
    [
      'Model',
      model
        ? `${model.version}, by the ${model.method} method, ${model.saved ? 'saved earlier' : 'trained for this report'}. The comparisons train their own.`
        : 'Each comparison trains its own.',
    ],
    [
      'Sample',
      `${grouped(data.sampledCookies)} labelled cookies of ${counted(data.sampledPeople, 'login')}, for the comparisons only.`,
    ],
    ['Settings', flagsOf(settings)],
  ];
}

/** Each method and baseline that ran. */
export function methodsOf({ protocols }: Evaluation): [string, string][] {
  const rows = protocols.flatMap(({ methods, views }) => [
    ...methods,
    ...views.filter(({ id }) => id !== 'siamese'),
  ]);
  return [...new Map(rows.filter(({ id }) => id in METHODS).map(({ id, label }) => [label, METHODS[id]]))];
}

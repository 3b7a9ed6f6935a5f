import { counted } from '../support/wording.js';
import { DOC2VEC_WIDTH } from './doc2vec.js';
import { comparedAt } from './method-run.js';
import { SIAMESE_STEPS } from './paper-methods.js';

import type { Evaluation } from './results.js';
import { MOST_QUERIES } from './trial.js';

/** What a reader must know before trusting the figures. */
export function notesOn({
  data,
  forecast,
  protocols,
  replay,
  settings,
}: Pick<Evaluation, 'settings' | 'data' | 'forecast' | 'protocols' | 'replay'>): string[] {
  if (protocols.length === 0) {
    const remedy = data.sampledCookies < data.labelledCookies ? 'Raise --evaluate-cookies' : 'Add labels';
    return [
      `No method is compared, since a split trains on only 70% of the labels, and those are too few. ${remedy} for a comparison.`,
    ];
  }
  const has = (view: string): boolean => protocols.some(({ views }) => views.some(({ id }) => id === view));
  const used = `${counted(data.sampledCookies, 'cookie')} of ${counted(data.sampledPeople, 'login')}`;
  const events = `${data.sampledEvents.toLocaleString('en')} of the input's ${counted(data.events, 'event')}`;
  const fewestPairs = Math.min(...protocols.map(({ truePairs, runs }) => truePairs * runs));
  const threshold =
    settings.precision !== undefined && forecast ? forecast.chosen.threshold : comparedAt(settings);
  const notes = [
    data.sampledCookies < data.labelledCookies
      ? `For the comparisons, whole people were sampled: ${used}, out of ${counted(data.labelledCookies, 'labelled cookie')}, with ${events}. ` +
        'A smaller pool has fewer look-alikes, which flatters every method. --evaluate-cookies takes more.'
      : `All labelled cookies were used: ${used}, with ${events}.`,
    data.sampledEvents < data.events &&
      'The comparisons leave out cookies without a label, which cannot be judged. In use they are rivals too, and people who never log in may behave differently.',
    !forecast &&
      'A pipe can be read only once, so there is no forecast for the whole pool. Pass a file to get one.',
    (forecast?.model.saved || forecast?.thinned) &&
      'The saved model and the thinning apply to the forecast alone. The comparisons train every method afresh, on all the labels of their split.',
    data.sharedDevices > 0 && `Left out for having several logins: ${counted(data.sharedDevices, 'cookie')}.`,
    fewestPairs < 200 &&
      `A split tests only ${counted(fewestPairs, 'true pair')}, so differences of several points may be chance.`,
    `The comparisons give every method's precision, recall and F1 at a threshold of ${Number(threshold.toFixed(3))}.`,
    `TopN is measured on up to ${MOST_QUERIES.toLocaleString('en')} tested cookies a run, the same for every method.`,
    has('siamese') &&
      `The paper's Siamese network trains for at most ${SIAMESE_STEPS} steps a run. Its row in the matching table links on that cosine alone.`,
    has('doc2vec')
      ? `Doc2Vec is a PV-DBOW of ${DOC2VEC_WIDTH} dimensions over URL levels, trained once without labels.`
      : 'No event has a URL, so the URL views and both baselines are left out.',
    replay &&
      `The replay scores a cookie at its first event, whenever its events have grown by a factor of ${replay.growth}, ` +
        "and some time after it goes quiet. Times are event times, without the service's quiet period. Its model is never refitted.",
    'The example matches in the page and the JSON show cookie ids, cities, trips and attributes. Share them as you would the events.',
  ];
  return notes.filter((note) => typeof note === 'string');
}

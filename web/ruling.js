import { get, post } from './api.js';
import { element, moment } from './dom.js';
import { clearFailure, showFailure } from './status.js';

const PAST = { link: 'Confirmed', unlink: 'Rejected', undo: 'Undone' };
const LABELS = { link: 'Confirm', unlink: 'Reject', undo: 'Undo' };

function rulingText({ kind, by, at }) {
  return [PAST[kind], by && ` by ${by}`, at && `, ${moment(at)}`].filter(Boolean).join('');
}

/** The mark that a pair carries wherever it appears. */
export function rulingMark(ruling, isOverridden = false) {
  if (!ruling) return undefined;
  if (isOverridden)
    return element('span', { className: 'ruling void' }, `Without effect: ${rulingText(ruling)}`);
  return element('span', { className: `ruling ${ruling.kind}` }, rulingText(ruling));
}

function outcomeOf(kind, { linked, replaced }) {
  if (kind === 'undo') return 'Undone. The model decides again.';
  const done = linked === (kind === 'link') ? `${PAST[kind]}.` : 'Recorded, but without effect for now.';
  return replaced ? `${done} This replaces: ${rulingText(replaced)}.` : done;
}

/**
 * Confirm, Reject and Undo, which never move, so that no second click lands on another. `onChange` hears of the pair
 * as it stands after each ruling, and `show` takes a pair that has changed by other means.
 */
export function rulingActions(pair, caller, onChange) {
  if (!caller.scopes.includes('review'))
    return { node: element('p', { className: 'quiet' }, 'Your token may read, but not rule.'), show() {} };
  const ids = { cookieId: pair.cookieId, otherCookieId: pair.otherCookieId };
  const outcome = element('p', { className: 'outcome', role: 'status' });
  /** What the last press was warned of. The same press again goes ahead. */
  let warned = {};
  let isSaving = false;
  let missed;

  function say(text, isProblem = false) {
    outcome.textContent = text;
    outcome.classList.toggle('problem', isProblem);
  }

  function show({ ruling }) {
    undo.ariaDisabled = String(!ruling);
  }

  /** Somebody else's ruling, and any other that this one would override, give way only at a second press. */
  async function save(kind) {
    const before = await get('explain', ids);
    const { ruling } = before;
    if (kind === 'undo' && !ruling) return ['There is no ruling on this pair to undo.'];
    const about = JSON.stringify([kind, ruling]);
    if (warned.about !== about) warned = { about, ofAuthor: !ruling || ruling.by === caller.name };
    if (!warned.ofAuthor) {
      warned.ofAuthor = true;
      onChange(before);
      return [
        `${rulingText(ruling)}. Press again to ${kind === 'undo' ? 'undo' : 'replace'} that ruling.`,
        true,
      ];
    }
    try {
      const after = await post(kind, warned.ofOthers ? { ...ids, force: true } : ids);
      warned = {};
      clearFailure(ids);
      onChange(after);
      return [outcomeOf(kind, after)];
    } catch (error) {
      if (error.code !== 'TRIPSTITCH_RULING_CONFLICT') throw error;
      warned.ofOthers = true;
      return [
        `Not saved yet: ${error.message.split('. Nothing was recorded')[0]}. Press again to do so.`,
        true,
      ];
    }
  }

  async function press(kind) {
    if (isSaving) {
      missed = LABELS[kind];
      return say(`Saving… ${missed} is not done until you press it again.`, true);
    }
    [isSaving, missed] = [true, undefined];
    say('Saving…');
    const [text, isProblem] = await save(kind).catch((error) => {
      const fate = error.unanswered || error.status >= 500 ? 'It may not have been saved' : 'Not saved';
      showFailure(ids, `${LABELS[kind]}. ${fate}: ${error.message}`);
      return [`${fate}.`, true];
    });
    say(
      missed ? `${text} ${String(missed)} was pressed while saving, and was not done.` : text,
      isProblem || !!missed,
    );
    isSaving = false;
  }

  function button(kind, meaning) {
    const label = LABELS[kind];
    const key = label[0].toLowerCase();
    // The second click of a double click is no second press.
    const onclick = ({ detail }) => detail <= 1 && press(kind);
    const title = `${meaning} (${key})`;
    return element(
      'button',
      { className: label.toLowerCase(), title, ariaKeyShortcuts: key, onclick },
      label,
    );
  }

  const undo = button('undo', 'Leave the pair to the model');
  const buttons = [
    button('link', 'They are one person'),
    button('unlink', 'They are different people'),
    undo,
  ];
  show(pair);
  return {
    node: element('div', { className: 'actions' }, buttons, outcome),
    show(now, isNews) {
      show(now);
      if (isNews && !isSaving) say('This pair has changed since you opened it.', true);
    },
  };
}

import { get, post } from './api.js';
import { element, moment } from './dom.js';

const PAST = { link: 'Confirmed', unlink: 'Rejected', undo: 'Undone' };

function rulingText({ kind, by, at }) {
  return [PAST[kind], by && ` by ${by}`, at && `, ${moment(at)}`].filter(Boolean).join('');
}

/** The mark that a pair carries wherever it appears. */
export function rulingMark(ruling) {
  return ruling && element('span', { className: `ruling ${ruling.kind}` }, rulingText(ruling));
}

function outcomeOf(kind, { linked, replaced }) {
  if (kind === 'undo') return 'Undone. The model decides again.';
  const done = linked === (kind === 'link') ? `${PAST[kind]}.` : 'Recorded, but without effect for now.';
  return replaced ? `${done} This replaces: ${rulingText(replaced)}.` : done;
}

/** Confirm, Reject and Undo. `onChange` hears of the pair as it stands after each. */
export function rulingActions(pair, caller, onChange) {
  if (!caller.scopes.includes('review'))
    return element('p', { className: 'quiet' }, 'Your token may read, but not rule.');
  const ids = { cookieId: pair.cookieId, otherCookieId: pair.otherCookieId };
  const outcome = element('p', { className: 'outcome', role: 'status' });
  let isSaving = false;
  let warnedOf;

  function say(text, isProblem = false) {
    outcome.textContent = text;
    outcome.classList.toggle('problem', isProblem);
  }

  function show(now) {
    undo.hidden = !now.ruling;
    onChange(now);
  }

  /** Somebody else's ruling, which may be newer than this view, gives way only at a second press. */
  async function save(kind) {
    const before = await get('explain', ids);
    const { ruling } = before;
    const warning = JSON.stringify([kind, ruling]);
    if (ruling && ruling.by !== caller.name && warning !== warnedOf) {
      warnedOf = warning;
      show(before);
      return say(
        `${rulingText(ruling)}. Press again to ${kind === 'undo' ? 'undo' : 'replace'} that ruling.`,
        true,
      );
    }
    const after = await post(kind, ids);
    show(after);
    say(outcomeOf(kind, after));
  }

  async function press(kind) {
    if (isSaving) return;
    isSaving = true;
    say('Saving…');
    await save(kind).catch((error) =>
      say(`${error.unanswered ? 'It may not have been saved' : 'Not saved'}: ${error.message}`, true),
    );
    isSaving = false;
  }

  function button(kind, label, meaning) {
    const key = label[0].toLowerCase();
    const title = `${meaning} (${key})`;
    return element(
      'button',
      { className: label.toLowerCase(), title, ariaKeyShortcuts: key, onclick: () => press(kind) },
      label,
    );
  }

  const undo = Object.assign(button('undo', 'Undo', 'Leave the pair to the model'), { hidden: !pair.ruling });
  return element(
    'div',
    { className: 'actions' },
    button('link', 'Confirm', 'They are one person'),
    button('unlink', 'Reject', 'They are different people'),
    undo,
    outcome,
  );
}

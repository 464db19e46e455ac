// The chosen filter's rebuilds, and the buttons that start and cancel one.

import {explanation, post} from './daemon.js';
import {byId, element, enable, fill, onPress, say, write} from './dom.js';
import {ago, count, counted, duration, localTimes, moment, sentence} from './format.js';

// A command is answered when the scan ends, and a browser has few connections to leave waiting. Refusals come at once.
const PATIENCE_MILLIS = 2000;
const LONGEST_QUEUE_NOTE_MILLIS = 30_000;
const CAUSES = {
  start: 'the daemon started',
  forced: 'it was asked for',
  schedule: 'it was due',
  full: 'the filter was full',
  drift: 'the filter lacked rows',
};

let filter = null;
let isCurrent = false;
/** The last command: its name, when it was given, and the last attempt that had ended by then. */
let command = null;

const lastEnded = () => filter.history[0]?.finishedAt;

function historyItem({outcome, rows, millis, drift, cause, reason, finishedAt}) {
  const why = CAUSES[cause] ?? cause;
  const text = element('span', outcome === 'built'
    ? `${counted(rows, 'row')} in ${duration(millis)} · ${why}` + (drift > 0 ? ` · added ${counted(drift, 'missing key')}` : '')
    : `${sentence(outcome)} · ${reason ?? `begun because ${why}`}`);
  text.classList.toggle('failed', outcome === 'failed');
  return element('li', element('time', moment(finishedAt)), text);
}

function showNote() {
  const {scan, heldUntil} = filter;
  const held = heldUntil ? ` The daemon begins no rebuild by itself before ${moment(heldUntil)}.` : '';
  if (command?.error) {
    say('rebuild-note', localTimes(command.error), 'bad');
  } else if (command?.name === 'cancel') {
    say('rebuild-note', `Cancelling. The scan stops when the database answers.${held}`);
  } else if (command && !scan) {
    say('rebuild-note', 'Asked for. It has yet to begin.');
  } else {
    say('rebuild-note', held.trim());
  }
  write(byId('rebuild-age'), command?.error ? ago(command.at) : '');
}

/** An error stays until a rebuild has succeeded. Any other note goes when the history can say more. */
function isOver({filter: name, at, after, error}) {
  const hasEnded = lastEnded() !== after;
  return name !== filter.name || (error
    ? hasEnded && filter.history[0].outcome === 'built'
    : hasEnded || (!filter.scan && Date.now() - at > LONGEST_QUEUE_NOTE_MILLIS));
}

function show() {
  const {scan, nextRebuild, history} = filter;
  if (command && isOver(command)) {
    command = null;
  }
  const isWaiting = command != null && !command.error;
  write(byId('next-rebuild'), nextRebuild ? `next: ${moment(nextRebuild)}` : '');
  enable(byId('rebuild'), isCurrent && !scan && !isWaiting);
  enable(byId('cancel'), isCurrent && (scan != null || isWaiting) && !(isWaiting && command.name === 'cancel'));
  byId('scan').hidden = scan == null;
  if (scan) {
    // The expected number is an estimate, which a scan may pass. Then nobody knows how much is left.
    const {scanned, expected} = scan;
    const isKnown = expected > 0 && scanned <= expected;
    if (isKnown) {
      byId('progress').value = Math.min(0.99, scanned / expected);
    } else {
      byId('progress').removeAttribute('value');
    }
    write(byId('scanned'), (isKnown ? `Read ${count(scanned)} of about ${counted(expected, 'row')}` : `Read ${counted(scanned, 'row')}`)
      + (scanned > expected ? ', more than expected' : '')
      + (scan.yielding ? ' · slowed, since the database is busy' : ''));
  }
  showNote();
  fill(byId('history'), history, historyItem);
}

export function showRebuilds(chosen, current) {
  [filter, isCurrent] = [chosen, current];
  show();
}

async function give(name) {
  const mine = command = {name, filter: filter.name, at: Date.now(), after: lastEnded()};
  show();
  try {
    await post(`${name}/${filter.name}`, PATIENCE_MILLIS);
    // A rebuild's end shows in the history. A cancel of one that had not begun leaves no line there.
    if (name === 'cancel' && command === mine) {
      command = null;
    }
  } catch (failure) {
    if (failure.name !== 'TimeoutError') {
      mine.error = explanation(failure);
    }
  }
  show();
}

onPress(byId('rebuild'), () => give('rebuild'));
onPress(byId('cancel'), () => give('cancel'));

// Switches the chosen filter's mode, after a confirmation.

import {explanation, post} from './daemon.js';
import {byId, enable, onPress, press, say, write} from './dom.js';
import {clock} from './format.js';

const PATIENCE_MILLIS = 15_000;
const MEANINGS = {
  enforce: 'Readers reject requests for missing rows, and ask the database only for a spot check: about one a second in each reader.',
  shadow: 'Readers ask the database about every missing row, and count what they would have rejected.',
  off: 'Readers ask the database about every missing row. Rows that exist are still cached.',
};

let filter = null;
let asked = null;
/** A switch whose command failed. The daemon may still make it, once it can write to Redis. */
let failed = null;

export function showMode(chosen, isCurrent) {
  const isMadeAfterAll = isCurrent && chosen.trusted && chosen.mode === failed?.mode;
  if (chosen.name !== filter?.name || chosen.mode !== filter.mode || isMadeAfterAll) {
    failed = null;
    say('mode-note', '');
  }
  filter = chosen;
  press(byId('modes'), filter.mode);
  [...byId('modes').children].forEach(button => enable(button, isCurrent));
  write(byId('mode-meaning'), MEANINGS[filter.mode] ?? '');
}

function confirm(mode) {
  if (mode !== filter.mode) {
    asked = {name: filter.name, mode};
    write(byId('confirm-title'), `Switch ${filter.name} to ${mode}?`);
    write(byId('confirm-text'), `${MEANINGS[mode]} It takes effect in every service at once.`);
    byId('confirm').returnValue = '';
    byId('confirm').showModal();
  }
}

for (const button of byId('modes').children) {
  onPress(button, () => confirm(button.value));
}

byId('confirm').addEventListener('close', async () => {
  if (byId('confirm').returnValue === 'switch') {
    const mine = asked;
    failed = null;
    say('mode-note', 'Switching…');
    try {
      await post(`mode/${mine.name}/${mine.mode}`, PATIENCE_MILLIS);
      say('mode-note', '');
    } catch (failure) {
      failed = mine;
      say('mode-note', `At ${clock(Date.now())}: ${explanation(failure)}`, 'bad');
    }
  }
});

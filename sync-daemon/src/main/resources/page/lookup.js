// Asks the table, the filter and the caches about one key, and drops its entries.

import {explanation, post} from './daemon.js';
import {byId, element, enable, isEnabled, onPress, onSubmit, say, write} from './dom.js';
import {ago} from './format.js';

const PATIENCE_MILLIS = 60_000;
const TONES = {missing: 'bad', stale: 'bad', unknown: 'warning'};

let filter = null;
let lastLookup = 0;
let answeredAt = null;
let shownKey = null;

function clear(text) {
  say('verdict', text);
  byId('facts').replaceChildren();
  byId('drop').hidden = true;
  answeredAt = null;
  showAge();
  return ++lastLookup;
}

const showAge = () => write(byId('verdict-age'), answeredAt ? `Looked up ${ago(answeredAt)}` : '');

export function showLookup(chosen, isCurrent) {
  if (chosen.name !== filter?.name) {
    clear('');
  }
  filter = chosen;
  const {key} = filter.evictedBy;
  byId('lookup').hidden = key.length === 0;
  byId('no-key').hidden = key.length > 0;
  byId('key').placeholder = key.length > 1 ? `Values of (${key.join(', ')})` : `A value of ${key}`;
  enable(byId('explain'), isCurrent);
  enable(byId('drop'), isCurrent);
  showAge();
}

async function lookUp() {
  const mine = clear('Looking…');
  const key = byId('key').value;
  const {verdict, summary, facts} = await post(`explain/${filter.name}`, PATIENCE_MILLIS, key)
    .catch(failure => ({verdict: 'unknown', summary: explanation(failure), facts: []}));
  if (mine === lastLookup) {
    say('verdict', `“${key}”: ${summary}`, TONES[verdict]);
    byId('facts').replaceChildren(...facts.map(fact => element('div', element('dt', fact.subject), element('dd', fact.text))));
    shownKey = key;
    byId('drop').hidden = facts.length === 0;
    answeredAt = Date.now();
    showAge();
  }
}

/** Drops the key that is shown, whatever has been typed since. */
async function drop() {
  const key = shownKey;
  byId('key').focus(); // The button is about to go.
  const mine = clear('Dropping…');
  const [outcome, tone] = await post(`drop/${filter.name}`, PATIENCE_MILLIS, key)
    .then(done => [done, ''], failure => [explanation(failure), 'warning']);
  if (mine === lastLookup) {
    say('verdict', `“${key}”: ${outcome}`, tone);
  }
}

onPress(byId('drop'), drop);
onSubmit('lookup', () => isEnabled(byId('explain')) && lookUp());

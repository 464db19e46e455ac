// Asks the table, the filter and the caches about one key.

import {explanation, post} from './daemon.js';
import {byId, element, enable, isEnabled, onSubmit, say, write} from './dom.js';
import {ago} from './format.js';

const PATIENCE_MILLIS = 60_000;
const TONES = {missing: 'bad', stale: 'bad', unknown: 'warning'};

let filter = null;
let lastLookup = 0;
let answeredAt = null;

function clear(text) {
  say('verdict', text);
  byId('facts').replaceChildren();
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
  enable(byId('explain'), isCurrent);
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
    answeredAt = Date.now();
    showAge();
  }
}

onSubmit('lookup', () => isEnabled(byId('explain')) && lookUp());

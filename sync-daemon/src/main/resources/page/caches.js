// Each cache, with or without a filter: which tables evict it, why a value may be old, and what its readers count.

import {byId, choice, element, fill, onPress, write} from './dom.js';
import {count, counted, rightShare, savedShare} from './format.js';

const EVERY_TABLE = '*';
const MOST_NAMES = 3;
const MOST_SHOWN_AT_FIRST = 8;
const TROUBLE = new Set(['failedLoads', 'refusals', 'staleHits', 'wrongRejections', 'wrongValues']);
const NO_CAUSE = 'No cause is known. A write with sql_log_bin=0, or a query that is not watched, shows only when an '
  + 'audit meets the value.';

let status = null;
let showsAll = false;
/** By filter and name. A row is kept, so that it stays open or closed. */
let rows = new Map();
const span = choice('read-spans', show);

function node(name, how, className, joined = []) {
  const box = element('span', element('b', name), ' ', element('small', how));
  box.className = `node ${className}`;
  // A joined table evicts as the filter's own does: by key, or every entry.
  const below = joined.map(next => node(next.name, `where ${next.join}`, className, next.joined));
  return element('li', box, ...joined.length > 0 ? [element('ul', ...below)] : []);
}

function tableNode({name, key, joined, endedLastMinute}) {
  if (!key) {
    const how = `any change evicts every entry that read it; ${count(endedLastMinute)} evicted in the last minute`;
    return node(name === EVERY_TABLE ? 'Every table' : name, how, 'whole');
  }
  return key.length > 0
    ? node(name, `evicts by key: ${key.join(', ')}`, 'by-key', joined)
    : node(name, 'any change evicts every entry', 'whole', joined);
}

const namesIn = ({name, joined = []}) => [name, ...joined.flatMap(namesIn)];

function inBrief(tables) {
  const names = [...new Set(tables.flatMap(namesIn))];
  if (names.includes(EVERY_TABLE)) {
    return 'every table';
  }
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
  return names.slice(0, MOST_NAMES).join(', ') + more || 'no known table';
}

function showFigures(row, counts) {
  const figures = counts?.[span()];
  for (const value of row.querySelectorAll('[data-figure]')) {
    const name = value.dataset.figure;
    write(value, count(name === 'audits' ? figures && figures.samples + figures.varyingValues : figures?.[name]));
    // A total stays for good, so only what is still happening is red.
    value.classList.toggle('alarming', TROUBLE.has(name) && counts?.lastMinute[name] > 0);
  }
}

function showCache(row, {name, filter, counts, latelyWrong, reads, whyOld, whyNotAudited, silent, lacksFilter}) {
  const part = className => row.querySelector(`.${className}`);
  const figures = counts?.[span()];
  const {key = [], tables: own = []} = status.filters.find(each => each.name === filter)?.evictedBy ?? {};
  const tables = [...own.map(table => ({...table, key})), ...reads.tables.filter(table => table.evictsAll)];
  row.dataset.cache = name;
  write(part('cache-name'), name);
  row.classList.toggle('silent', silent);
  const state = silent ? 'no reader has reported it lately'
    : lacksFilter ? 'missing from this daemon' : `evicted by ${inBrief(tables)}`;
  write(part('cache-filter'), `${filter ? `filter ${filter}` : 'no filter'} · ${state}`);
  write(part('cache-saved'), savedShare(figures));
  write(part('cache-requests'), `of ${counted(figures?.requests, 'request')} kept from the database`);
  const unaudited = whyNotAudited ? `Not audited: ${whyNotAudited}` : 'Not audited yet';
  write(part('right'), figures?.samples > 0 ? `${rightShare(figures)} right` : unaudited);
  part('right').classList.toggle('alarming', latelyWrong);
  write(part('audit'), [
    figures?.samples > 0 ? `${counted(figures.samples, 'sample')} compared with a new load` : 'an audit compares a hit with a new load',
    figures?.varyingValues > 0 && `${counted(figures.varyingValues, 'varying value')} not judged`,
  ].filter(Boolean).join(' · '));
  fill(part('tables'), tables, tableNode);
  part('no-tables').hidden = tables.length > 0;
  fill(part('notes'), reads.notes, note => element('li', note));
  fill(part('causes'), whyOld.length > 0 ? whyOld : [NO_CAUSE], cause => element('li', cause));
  part('look-up').hidden = key.length === 0;
  part('look-up').href = `#${filter}`;
  part('advice').hidden = reads.advice.length === 0;
  write(part('lines'), reads.advice.join('\n'));
  showFigures(row, counts);
}

const requests = ({counts, silent}) => silent ? -1 : counts?.total.requests ?? 0;
const busiest = () => status.caches.reduce((most, cache) => requests(cache) > requests(most) ? cache : most);

function newRow(cache) {
  const row = byId('cache-row').content.firstElementChild.cloneNode(true);
  row.open = cache.latelyWrong || cache.lacksFilter || cache === busiest();
  return row;
}

function show() {
  const list = byId('cache-list');
  const caches = [...status.caches]
    .sort((one, other) => other.latelyWrong - one.latelyWrong || other.lacksFilter - one.lacksFilter)
    .slice(0, showsAll ? undefined : MOST_SHOWN_AT_FIRST);
  rows = new Map(caches.map(cache => {
    const id = `${cache.filter}/${cache.name}`;
    const row = rows.get(id) ?? newRow(cache);
    showCache(row, cache);
    return [id, row];
  }));
  const wanted = [...rows.values()];
  if (wanted.length !== list.children.length || wanted.some((row, i) => row !== list.children[i])) {
    list.replaceChildren(...wanted);
  }
  byId('more-caches').hidden = caches.length === status.caches.length;
  write(byId('more-caches'), `Show all ${counted(status.caches.length, 'cache')}`);
  byId('all-caches').hidden = caches.length === 0;
}

export function showCaches(latest) {
  status = latest;
  show();
}

onPress(byId('more-caches'), () => {
  showsAll = true;
  show();
});

// Each cache, with or without a filter: how right its values are, and which tables its loads read.

import {byId, element, fill, write} from './dom.js';
import {count, counted, rightShare, savedShare} from './format.js';

const EVERY_TABLE = '*';

function audit({samples, wrongValues, varyingValues, unfollowedLoads}) {
  return [
    counted(samples, 'sample'),
    wrongValues > 0 && `${count(wrongValues)} wrong`,
    varyingValues > 0 && `${counted(varyingValues, 'varying value')} not judged`,
    unfollowedLoads > 0 && `${counted(unfollowedLoads, 'load')} read a server that no daemon follows`,
  ].filter(Boolean).join(' · ');
}

function tableItem({name, evictsAll, endedLastMinute}) {
  return element('li', element('b', name === EVERY_TABLE ? 'Every table' : name), evictsAll
    ? ` evicts it whole: ${count(endedLastMinute)} ${endedLastMinute === 1 ? 'entry' : 'entries'} ended in the last minute`
    : ' evicts by key');
}

function showCache(row, {name, filter, counts, latelyWrong, reads}) {
  const part = className => row.querySelector(`.${className}`);
  write(part('cache-name'), name);
  write(part('cache-filter'), filter ? `filter ${filter}` : 'no filter');
  write(part('cache-saved'), savedShare(counts?.total));
  write(part('cache-requests'), `of ${counted(counts?.total.requests, 'request')} kept from the database`);
  write(part('right'), `${rightShare(counts?.total)} right`);
  part('right').classList.toggle('alarming', latelyWrong);
  write(part('audit'), counts ? audit(counts.total) : '');
  fill(part('tables'), reads.tables, tableItem);
  fill(part('notes'), reads.notes, note => element('li', note));
  part('advice').hidden = reads.advice.length === 0;
  write(part('lines'), reads.advice.join('\n'));
}

export function showCaches({caches}) {
  const list = byId('cache-list');
  if (list.children.length !== caches.length) {
    list.replaceChildren(...caches.map(() => byId('cache-row').content.cloneNode(true)));
  }
  caches.forEach((cache, i) => showCache(list.children[i], cache));
  byId('all-caches').hidden = caches.length === 0;
}

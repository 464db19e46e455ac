// What the chosen filter's readers have reported.

import {byId, choice, element, fill, write} from './dom.js';
import {count, counted, moment, savedShare} from './format.js';

const COUNTS = [
  'requests', 'hits', 'rejections', 'sharedLoads', 'loads', 'failedLoads', 'refusals', 'staleHits', 'wrongRejections'];
const TROUBLE = new Set(['failedLoads', 'refusals', 'staleHits', 'wrongRejections']);

let reads = null;
const span = choice('read-spans', show);

function row({cache, figures, lately}) {
  const cells = COUNTS.map(name => {
    const cell = element('td', count(figures[name]));
    // A total stays for good, so only what is still happening is red.
    cell.classList.toggle('alarming', TROUBLE.has(name) && lately[name] > 0);
    return cell;
  });
  const name = element('th', cache);
  name.scope = 'row';
  return element('tr', name, element('td', element('b', savedShare(figures))), ...cells);
}

function show() {
  const {since, all, caches, readers} = reads;
  const {requests, saved, wouldReject, wouldBeWrong} = all[span()];
  const rows = Object.entries(caches).map(([cache, spans]) => ({cache, figures: spans[span()], lately: spans.lastMinute}));
  write(byId('since'), `Since ${moment(since)}`);
  write(byId('savings'), rows.length > 0
    ? `${count(saved)} of ${counted(requests, 'request')} kept from the database`
    : 'No service has reported that it reads through this filter.');
  write(byId('shadow'), wouldReject > 0
    ? `In shadow mode, ${counted(wouldReject, 'request')} would have been rejected, ${count(wouldBeWrong)} of them wrongly.`
    : '');
  byId('caches').hidden = rows.length === 0;
  fill(byId('cache-rows'), rows, row);
  write(byId('reader-count'), `${counted(readers.length, 'reader')} now`);
  fill(byId('readers'), readers, ({name, version}) => element('li', `${name}, version ${version}`));
}

export function showReads(filter) {
  reads = filter.reads;
  show();
}

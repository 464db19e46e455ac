// What the chosen filter's readers have reported, over all its caches.

import {byId, element, fill, write} from './dom.js';
import {count, counted, moment} from './format.js';

export function showReads({mode, reads: {since, all, caches, readers}}) {
  const {requests, saved, wouldReject, wouldBeWrong} = all.total;
  write(byId('savings'), Object.keys(caches).length > 0
    ? `${count(saved)} of ${counted(requests, 'request')} kept from the database since ${moment(since)}`
    : 'No service has reported that it reads through this filter.');
  write(byId('shadow'), wouldReject > 0 || mode === 'shadow'
    ? `In ${mode === 'shadow' ? 'this' : 'the last'} trial in shadow mode, ${counted(wouldReject, 'request')} would have `
      + `been rejected, ${count(wouldBeWrong)} of them wrongly.`
    : '');
  write(byId('reader-count'), `${counted(readers.length, 'reader')} now`);
  fill(byId('readers'), readers, ({name, version}) => element('li', `${name}, version ${version}`));
}

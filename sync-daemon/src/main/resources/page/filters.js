// The list of filters.

import {byId, write} from './dom.js';
import {count, localTimes, savedShare, sentence} from './format.js';

function standing(filter, problem) {
  const reason = filter.reason === 'start' ? '' : localTimes(filter.reason ?? '');
  if (filter.state === 'standby') {
    return ['idle', 'Standby', reason];
  }
  if (problem) {
    return ['bad', 'Out of service', '']; // The banner gives the cause.
  }
  switch (filter.state) {
    case 'unavailable':
      return ['bad', 'Out of service', reason];
    case 'building':
      if (!filter.gate) {
        return ['warning', 'Starting', reason];
      }
      return ['warning', 'Building', `It rejects nothing until its table has been read. ${reason && `Cause: ${reason}`}`];
    case 'repairing':
      return ['warning', 'Repairing', `It rejects nothing until Redis has all of it again. ${reason}`];
    default:
      if (!filter.gate) {
        return ['good', 'Evicts only', reason];
      }
      return filter.mode === 'enforce' ? ['good', 'Shielding', reason] : ['warning', sentence(filter.mode), reason];
  }
}

function showRow(row, filter, isChosen, problem) {
  const part = name => row.querySelector(`.${name}`);
  const [tone, label, reason] = standing(filter, problem);
  const total = filter.reads?.all.total;
  row.href = `#${filter.name}`;
  row.dataset.tone = tone;
  row.setAttribute('aria-current', isChosen);
  write(part('name'), filter.name);
  write(part('source'), filter.source);
  write(part('state'), label);
  write(part('mode'), filter.gate ? filter.mode ? `mode: ${filter.mode}` : '' : 'rejects no request');
  write(part('requests'), count(total?.requests));
  write(part('saved'), savedShare(total));
  write(part('keys'), count(filter.capacity > 0 ? filter.rows : null));
  write(part('reason'), reason);
}

export function showFilters({filters, problem}, chosen) {
  const list = byId('filters');
  byId('all-filters').hidden = filters.length === 0;
  if (list.children.length !== filters.length) {
    list.replaceChildren(...filters.map(() => byId('filter-row').content.cloneNode(true)));
  }
  filters.forEach((filter, i) => showRow(list.children[i], filter, filter === chosen, problem));
}

// Polls the daemon, and has each part of the page show its answer.

import {announce} from './banner.js';
import {showCaches} from './caches.js';
import {Chart} from './chart.js';
import {get, hasToken, useToken} from './daemon.js';
import {byId, choice, onSubmit, write} from './dom.js';
import {showFilters} from './filters.js';
import {bytes, clock, counted, duration, percent, rate} from './format.js';
import {showLookup} from './lookup.js';
import {showMode} from './mode.js';
import {showReads} from './reads.js';
import {showRebuilds} from './rebuilds.js';

const POLL_MILLIS = 1000;
const ROLES = {
  leader: 'leader (the daemon that is at work)',
  standby: 'standby (it takes over if the working daemon stops)',
};

const charts = {
  lag: new Chart(byId('lag-chart'), 'lagMillis', duration),
  fill: new Chart(byId('fill-chart'), 'fill', percent),
  rate: new Chart(byId('rate-chart'), 'falsePositiveRate', rate),
};

let status = null;
let chosen = null;
let heardAt = null;
let trends = null;
let lastRefresh = 0;
/** The id of the element to bring into view once the filter of a link is shown. */
let destination = null;
const span = choice('spans', showCharts);

function showCharts() {
  const built = chosen.capacity > 0;
  const points = trends?.[span()] ?? [];
  charts.lag.show({value: status.lagMillis, note: '', points, leastTop: 10});
  charts.fill.show({
    value: built ? chosen.fill : null,
    note: built ? `of ${counted(chosen.capacity, 'key')}` : '',
    points,
    leastTop: 1,
  });
  charts.rate.show({
    value: built ? chosen.falsePositiveRate : null,
    note: built ? `target ${rate(chosen.targetRate)}` : '',
    points,
    leastTop: 1e-8,
  });
}

function summary({capacity, bytes: size, changes, repairs, drift, trusted}) {
  return [
    capacity > 0 && `${bytes(size)} in Redis`,
    `${counted(changes, 'changed key')} seen`,
    repairs > 0 && `${counted(repairs, 'part')} put back after Redis lost them`,
    drift > 0 && trusted && `lacked ${counted(drift, 'key')} earlier, since mended`,
  ].filter(Boolean).join(' · ');
}

/** Only the leader has figures, and it may have no filter. */
const showsAFilter = () => status?.role === 'leader' && chosen !== undefined;

function showControls(isCurrent) {
  if (showsAFilter()) {
    [showMode, showRebuilds, showLookup].forEach(part => part(chosen, isCurrent));
  }
}

function show() {
  write(byId('daemon'), `${ROLES[status.role] ?? status.role} at ${location.host} · ${clock(heardAt)}`);
  announce(...status.notices);
  showFilters(status, chosen);
  showCaches(status);
  if (showsAFilter()) {
    write(byId('name'), chosen.name);
    write(byId('summary'), summary(chosen));
    document.querySelectorAll('.gate').forEach(part => part.hidden = !chosen.gate);
    byId('evicts-only').hidden = chosen.gate;
    showReads(chosen);
    showCharts();
  }
  showControls(true);
  byId('selected').hidden = !showsAFilter();
  byId('figures').classList.remove('stale');
  byId('figures').hidden = false;
  byId('unlock').hidden = true;
  if (destination) {
    reveal(byId(destination));
    destination = null;
  }
}

/** On a phone, what a tap has chosen lies far below it. */
function reveal(target) {
  target.focus({preventScroll: true});
  if (target.getBoundingClientRect().top > innerHeight * 2 / 3) {
    target.scrollIntoView();
  }
}

function showFailure(failure) {
  const alarm = (headline, detail, tone = 'bad') => announce({tone, headline, detail});
  showControls(false);
  byId('figures').classList.add('stale');
  write(byId('daemon'), location.host);
  if (failure.code === 401) {
    alarm(hasToken() ? 'That is not the token' : 'This daemon needs its token',
      'Enter the value of bloomgate.admin-token. The page keeps it until you reload or close it.',
      hasToken() ? 'bad' : 'idle');
    byId('figures').hidden = true;
    byId('unlock').hidden = false;
  } else if (failure.code === 403) {
    alarm('The daemon refuses this page', failure.message);
  } else {
    alarm('The daemon does not answer',
      `${heardAt ? `The figures below are from ${clock(heardAt)}. ` : ''}This page keeps trying.`);
  }
}

async function fetchTrends(filter) {
  try {
    return await get(`trends/${filter.name}`);
  } catch (failure) {
    if (failure.code === 404) {
      return null; // The first sample is yet to be taken.
    }
    throw failure;
  }
}

/** The one that the address names; or else the one that was shown; or else the busiest that can shield. */
function choose(filters) {
  const named = wanted => filters.find(({name}) => name === wanted);
  const requests = filter => filter.reads?.all.total.requests ?? 0;
  return named(location.hash.slice(1)) ?? named(chosen?.name)
    ?? [...filters].sort((one, other) => other.gate - one.gate || requests(other) - requests(one))[0];
}

async function refresh() {
  const mine = ++lastRefresh;
  try {
    const answer = await get('status');
    const filter = choose(answer.filters);
    const points = filter ? await fetchTrends(filter) : null;
    if (mine === lastRefresh) {
      [status, chosen, trends, heardAt] = [answer, filter, points, Date.now()];
      show();
    }
  } catch (failure) {
    if (mine === lastRefresh) {
      showFailure(failure);
    }
  }
}

async function poll() {
  await refresh();
  setTimeout(poll, POLL_MILLIS);
}

onSubmit('unlock', () => {
  useToken(byId('token').value.trim());
  byId('token').value = '';
  refresh();
});
addEventListener('hashchange', refresh);
addEventListener('click', ({target}) => {
  const link = target.closest('a[data-focus]');
  if (link) {
    location.hash = link.hash;
    destination = link.dataset.focus;
    refresh();
  }
});
poll();

import {byId, element, fill, write} from './dom.js';
import {localTimes} from './format.js';

function item({tone, headline, detail}) {
  const made = element('li', element('b', `${headline}. `), localTimes(detail));
  made.dataset.tone = tone;
  return made;
}

/** The first notice is the gravest. The others are listed below it. */
export function announce(first, ...others) {
  byId('banner').dataset.tone = first.tone;
  write(byId('headline'), first.headline);
  write(byId('detail'), localTimes(first.detail));
  fill(byId('notices'), others, item);
  document.title = `${first.headline} · Bloomgate`;
}

// Figures as people read them. One that is not known is a dash.

const known = write => value => value == null ? '–' : write(value);
const significant = (value, digits) => value.toLocaleString('en', {maximumSignificantDigits: digits});

export const count = known(value => value.toLocaleString('en'));

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const percent = known(share => `${significant(share * 100, share < 0.1 ? 2 : 3)} %`);

/** As odds, since a percentage would have too many zeros to count. */
export const rate = known(share => share < 1e-10
  ? 'almost none'
  : `1 in ${(1 / share).toLocaleString('en', {
    maximumSignificantDigits: 2,
    notation: share > 1e-6 ? 'standard' : 'compact',
    compactDisplay: 'long',
  })}`);

export const duration = known(millis => {
  if (millis < 1000) {
    return `${significant(millis, 3)} ms`;
  }
  return millis < 120_000 ? `${significant(millis / 1000, 3)} s` : `${count(Math.round(millis / 60_000))} min`;
});

export const bytes = known(size => {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return `${significant(size / 1024 ** power, 3)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
});

export const clock = known(time => new Date(time).toLocaleTimeString('en-GB'));

export const moment = known(time =>
  new Date(time).toLocaleString('en-GB', {day: 'numeric', month: 'short', hour: '2-digit', minute: '2-digit'}));

export const sentence = text => text.charAt(0).toUpperCase() + text.slice(1);

/** The daemon writes a time in its messages in ISO form. */
export const localTimes = text => text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, time => moment(time));

export function ago(time) {
  const seconds = Math.floor((Date.now() - time) / 1000);
  return seconds < 120 ? `${seconds} s ago` : `${count(Math.floor(seconds / 60))} min ago`;
}

/** Rounded down, so that it says 100 only for the whole. */
const share = (part, whole) => whole > 0 ? `${Math.min(100, Math.floor(1000 * part / whole) / 10)} %` : '–';

export const savedShare = figures => share(figures?.saved, figures?.requests);

export const rightShare = figures => share(figures?.samples - figures?.wrongValues, figures?.samples);

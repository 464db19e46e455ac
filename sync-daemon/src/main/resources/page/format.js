// Figures as people read them. One that is not known is a dash.

const known = write => value => value == null ? '–' : write(value);
const significant = (value, digits) => value.toLocaleString('en', {maximumSignificantDigits: digits});

export const count = known(value => value.toLocaleString('en'));

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const percent = known(share => `${significant(share * 100, share < 0.1 ? 2 : 3)} %`);

/** As odds, since a percentage would have too many zeros to count. */
export const rate = known(share => share < 1e-10
  ? '≈ 0'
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

/** The only way that words reach the page, so they stay text. Leaving equal text alone keeps a selection. */
export function write(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

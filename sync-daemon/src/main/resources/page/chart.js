import {write} from './dom.js';
import {clock, moment} from './format.js';

const HALF_A_DAY = 12 * 3600_000;

/** The least of 1, 2, 5, 10, 20… that is not below the value. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].map(step => step * power).find(top => top >= value * 0.9999);
}

/** The stretches of neighbouring points that have a figure. */
function runs(points, field) {
  const all = [[]];
  for (const point of points) {
    if (point[field] == null) {
      all.push([]);
    } else {
      all.at(-1).push(point);
    }
  }
  return all.filter(run => run.length > 0);
}

/** One field of a filter's trend, from zero up, with its times out of service shaded. */
export class Chart {
  constructor(figure, field, format) {
    figure.append(document.getElementById('chart').content.cloneNode(true));
    this.part = name => figure.querySelector(`.${name}`);
    this.field = field;
    this.format = format;
  }

  show({value, note, points, leastTop}) {
    const {part, field, format} = this;
    const from = points[0]?.at;
    const to = points.at(-1)?.at;
    const top = roundUp(Math.max(leastTop, ...points.map(point => point[field] ?? 0)));
    const x = point => (100 * (point.at - from) / Math.max(to - from, 1)).toFixed(2);
    const y = point => (100 - 100 * point[field] / top).toFixed(2);
    const trace = run => run.map(point => `${x(point)} ${y(point)}`).join('L');
    const stretches = runs(points, field);
    const shades = points.slice(1).flatMap((point, before) =>
      point.untrusted ? [`M${x(points[before])} 0V100H${x(point)}V0Z`] : []);
    const time = to - from > HALF_A_DAY ? moment : clock;

    part('line').setAttribute('d', stretches.map(run => `M${trace(run)}h0`).join(''));
    part('area').setAttribute('d', stretches.map(run => `M${trace(run)}V100H${x(run[0])}Z`).join(''));
    part('untrusted').setAttribute('d', shades.join(''));
    write(part('value'), format(value));
    write(part('note'), note);
    write(part('top'), format(top));
    write(part('from'), time(from));
    write(part('to'), time(to));
    write(part('legend'), shades.length > 0 ? 'red: out of service' : '');
  }
}

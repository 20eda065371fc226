// The objects' names on the picture: each beside its outline, inside the picture and clear of the rest.

import { title } from "../words.js";
import { colourOf, dot, pen, stroke } from "./pen.js";

const NARROW = 480; // pixels of the page; a picture below this gets small labels, with names only
const GAP = 2;
const PADDING = 5;
const WIDEST = 240;

/** The labels that are on the picture now, as { thing, box }. A click on one picks its object. */
export let placed = [];

const overlap = (one, other) => [0, 1].every((axis) => one[axis] < other[axis + 2] && other[axis] < one[axis + 2]);

function fitted(thing, room, isNarrow) {
  const suffix = isNarrow || thing.confidence === undefined ? "" : `  ${Math.round(thing.confidence * 100)}%`;
  const letters = [...title(thing)].slice(0, WIDEST / 3);
  const textOf = (end) => `\u2068${letters.join("")}${end}\u2069${suffix}`;
  let text = textOf(letters.length < [...title(thing)].length ? "…" : "");
  while (letters.length > 1 && pen.measureText(text).width > room) {
    letters.pop();
    text = textOf("…");
  }
  return text;
}

/** Places from the best on: above the box, then ever further from there, row by row. */
function* places([x0, y0], [width, height], size) {
  const within = (value, most) => Math.max(0, Math.min(value, most));
  const step = height + GAP * dot;
  const [x, y] = [within(x0, size[0] - width), within(y0 - step, size[1] - height)];
  const beside = placed.flatMap(({ box }) => [box[2] + GAP * dot, box[0] - GAP * dot - width]);
  const spots = [];
  for (let top = y % step; top <= size[1] - height + 1e-6; top += step) {
    for (const left of [x, ...beside]) if (left >= 0 && left <= size[0] - width) spots.push([left, top]);
  }
  const cost = ([left, top]) => Math.hypot(left - x, top - y) * (top > y ? 2 : 1); // below, it covers the object
  for (const [left, top] of spots.sort((one, other) => cost(one) - cost(other))) yield [left, top, left + width, top + height];
}

function drawLeader({ thing, box }) {
  const nearest = ([x, y]) => [Math.max(box[0], Math.min(x, box[2])), Math.max(box[1], Math.min(y, box[3]))];
  const gap = (point) => Math.hypot(...nearest(point).map((value, axis) => value - point[axis]));
  const end = thing.outline.reduce((best, point) => (gap(point) < gap(best) ? point : best));
  if (gap(end) > 3 * GAP * dot) stroke(new Path2D(`M${nearest(end)} L${end}`), colourOf(thing.id), 1);
}

/** Older tracks choose first, so that labels do not trade places. One that finds no room is left out. */
export function drawLabels(things, size) {
  const isNarrow = size[0] / dot < NARROW;
  const points = isNarrow ? 11 : 13;
  pen.font = `600 ${points * dot}px system-ui, sans-serif`;
  placed = [];
  for (const thing of things) {
    const text = fitted(thing, Math.min(WIDEST * dot, size[0] * 0.6), isNarrow);
    const extent = [pen.measureText(text).width + 2 * PADDING * dot, 1.5 * points * dot];
    const box = places(thing.box, extent, size).find((place) => !placed.some((other) => overlap(place, other.box)));
    if (box) placed.push({ thing, box, text });
  }
  placed.forEach(drawLeader);
  for (const { thing, box: [x0, y0, x1, y1], text } of placed) {
    pen.fillStyle = colourOf(thing.id);
    pen.beginPath();
    pen.roundRect(x0, y0, x1 - x0, y1 - y0, 4 * dot);
    pen.fill();
    pen.fillStyle = "#0e1116";
    pen.fillText(text, x0 + PADDING * dot, (y0 + y1) / 2 + dot);
  }
}

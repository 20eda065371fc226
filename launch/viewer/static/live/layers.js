// The pipeline's inner results over the picture, and their legend.
// Most frames have no fixation, as following needs none. So the latest ones linger, and fade.

import { $, arrange, element, setText } from "../dom.js";
import { on, state } from "../state.js";
import { duration } from "../words.js";
import { dot, pen, polygon, stroke } from "./pen.js";

const OUTCOMES = {
  recognized: "#4fd6be",
  learned: "#7ab8ff",
  candidate: "#f2bd5b",
  unknown: "#ff7b7b",
  undecided: "#c9a2ff",
  plain: "#c3cad5",
};
const [NEW_MASK, FOLLOWED, NEW_KEYPOINT] = ["#ff8ad8", "#4fd6be", "#ffe98a"];
const FADE = 2; // seconds
const MASKED_FRAMES = 3; // how many recent frames' masks are drawn; more would hide the picture
const FAINTEST = 0.35;

const LEGENDS = {
  saliency: [["low", "#20002d"], ["", "#c8102d"], ["high", "#fffa2d"]],
  fixations: Object.entries(OUTCOMES),
  masks: [["just cut out", NEW_MASK], ["followed", FOLLOWED]],
  keypoints: [["just found", NEW_KEYPOINT], ["matching a stored view", FOLLOWED]],
};

let recent = []; // { time, masks, keypoints } of the frames shown lately

function remember() {
  const { serial, layers, result: { time } } = state.frame;
  recent = recent.filter((each) => each.serial !== serial && each.time <= time && time - each.time < FADE);
  if (layers) recent.push({ serial, time, masks: layers.masks, keypoints: layers.keypoints });
}

function faded(time, draw) {
  pen.globalAlpha = Math.max(1 - (state.frame.result.time - time) / FADE, FAINTEST);
  draw();
  pen.globalAlpha = 1;
}

function circles(points, radiusOf) {
  const path = new Path2D();
  for (const point of points) {
    const [x, y] = point;
    path.moveTo(x + radiusOf(point), y);
    path.arc(x, y, radiusOf(point), 0, 2 * Math.PI);
  }
  return path;
}

// Each draws its layer, and returns what the legend should add.
const LAYERS = {
  saliency({ layers, result }) {
    if (!layers) return "on its way";
    const { width, height, values } = layers.saliency;
    const heat = new ImageData(width, height);
    [...atob(values)].forEach((letter, index) => {
      const level = (letter.charCodeAt(0) / 255) ** 2; // squared, so that the peaks stand out
      heat.data.set([480 * level, 400 * level - 150, 45, 175], index * 4);
    });
    const small = new OffscreenCanvas(width, height);
    small.getContext("2d").putImageData(heat, 0, 0);
    pen.drawImage(small, 0, 0, ...result.size);
  },

  masks({ result }) {
    pen.fillStyle = `${FOLLOWED}55`;
    for (const { outline } of result.objects) pen.fill(polygon(outline));
    const latest = recent.filter(({ masks }) => masks.length).slice(-MASKED_FRAMES);
    for (const { time, masks } of latest) faded(time, () => masks.forEach((mask) => stroke(polygon(mask), NEW_MASK, 1.5)));
    if (!result.objects.length && !latest.length) return "none just now";
  },

  keypoints({ evidence }) {
    const last = recent.findLast(({ keypoints }) => keypoints.length);
    if (last) faded(last.time, () => stroke(circles(last.keypoints, ([, , scale]) => Math.max(1.5 * scale, 2 * dot)), NEW_KEYPOINT, 1));
    const matching = evidence.flatMap(({ live }) => live);
    stroke(circles(matching, () => 1.5 * dot), FOLLOWED, 2);
    if (!last && !matching.length) return "none just now";
  },

  fixations({ trail, result }) {
    for (const [time, { x, y, radius, outcome }] of trail) {
      faded(time, () => {
        stroke(circles([[x, y]], () => radius), OUTCOMES[outcome], 1.5);
        stroke(circles([[x, y]], () => 1.5 * dot), OUTCOMES[outcome], 3);
      });
    }
    if (!trail.length) return "none yet";
    const age = result.time - trail.at(-1)[0];
    if (age > FADE) return `the last was ${duration(age)} ago`;
  },
};

function makeLegend({ name }) {
  const entries = LEGENDS[name].map(([text, colour]) => {
    const entry = element("dd", { className: "dot" }, text);
    entry.style.setProperty("--tone", colour);
    return entry;
  });
  return element("div", {}, element("dt", {}, name), ...entries, element("dd", { className: "remark" }));
}

export function drawLayers(frame) {
  const shown = Object.keys(LAYERS).filter((name) => state.layers.has(name));
  const legends = shown.map((name) => ({ name, remark: LAYERS[name](frame) ?? "" }));
  arrange($("#legend"), legends, ({ name }) => name, makeLegend, (row, { remark }) => setText(row.lastChild, remark));
}

on(["frame"], remember);

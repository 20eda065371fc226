// Draws a frame with its own outlines and layers. All coordinates are the frame's pixels.

import { $, title } from "./dom.js";
import { on, state } from "./state.js";

const OUTCOMES = {
  recognized: "#4fd6be",
  learned: "#7ab8ff",
  candidate: "#f2bd5b",
  unknown: "#ff7b7b",
  undecided: "#c9a2ff",
  plain: "#c3cad5",
};
const LONGEST_LABEL = 32;

const canvas = $("#picture");
const pen = canvas.getContext("2d", { alpha: false });
let dot = 1; // frame pixels in one pixel of the page

const colourOf = (id) => `hsl(${(id * 137.508) % 360} 95% 65%)`; // neighbours get distant hues

export function polygon(points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  path.closePath();
  return path;
}

function circle(x, y, radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

/** A line with a dark edge, which shows on any picture. */
function stroke(path, colour, width) {
  for (const [style, extra] of [["#0008", 1.5], [colour, 0]]) {
    Object.assign(pen, { strokeStyle: style, lineWidth: (width + extra) * dot });
    pen.stroke(path);
  }
}

function label(text, x, y, colour, points = 13) {
  pen.font = `600 ${points * dot}px system-ui, sans-serif`;
  const [width, height] = [pen.measureText(text).width + 10 * dot, (points + 7) * dot];
  x = Math.max(0, Math.min(x, state.frame.result.size[0] - width));
  y = Math.max(0, y - height - 2 * dot);
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(x, y, width, height, 4 * dot);
  pen.fill();
  pen.fillStyle = "#0e1116";
  pen.fillText(text, x + 5 * dot, y + height / 2 + dot);
}

function drawSaliency({ width, height, values }, size) {
  const heat = new ImageData(width, height);
  [...atob(values)].forEach((letter, index) => {
    const level = (letter.charCodeAt(0) / 255) ** 2; // squared, so that the peaks stand out
    heat.data.set([480 * level, 400 * level - 150, 45, 175], index * 4);
  });
  const small = new OffscreenCanvas(width, height);
  small.getContext("2d").putImageData(heat, 0, 0);
  pen.drawImage(small, 0, 0, ...size);
}

function drawKeypoints(keypoints) {
  const path = new Path2D();
  for (const [x, y, scale, angle] of keypoints) {
    path.moveTo(x, y);
    path.arc(x, y, Math.max(scale * 1.5, 2 * dot), angle, angle + 2 * Math.PI);
  }
  stroke(path, "#ffe98a", 1);
}

function drawFixation({ x, y, radius, outcome }) {
  stroke(circle(x, y, radius), OUTCOMES[outcome], 1.5);
  stroke(circle(x, y, 1.5 * dot), OUTCOMES[outcome], 3);
  label(outcome, x + 4 * dot, y, OUTCOMES[outcome], 10);
}

function drawObject(thing) {
  const letters = [...title(thing)];
  const name = letters.slice(0, LONGEST_LABEL).join("") + (letters.length > LONGEST_LABEL ? "…" : "");
  stroke(polygon(thing.outline), colourOf(thing.id), thing.id === state.selected?.id ? 4 : 2);
  label(`\u2068${name}\u2069  ${Math.round(thing.confidence * 100)}%`, ...thing.box.slice(0, 2), colourOf(thing.id));
}

function drawBox([x0, y0, x1, y1], size) {
  const box = polygon([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]);
  const around = new Path2D(box);
  around.rect(0, 0, ...size);
  pen.fillStyle = "#0009";
  pen.fill(around, "evenodd");
  stroke(box, "#fff", 2);
}

function fit([width, height]) {
  canvas.style.setProperty("--shape", width / height);
  const zoom = (canvas.clientWidth * Math.min(devicePixelRatio, 2)) / width;
  const wanted = { width: Math.round(width * zoom), height: Math.round(height * zoom) };
  if (canvas.width !== wanted.width || canvas.height !== wanted.height) Object.assign(canvas, wanted);
  pen.setTransform(zoom, 0, 0, zoom, 0, 0);
  Object.assign(pen, { lineJoin: "round", textBaseline: "middle" });
  dot = width / canvas.clientWidth;
}

function draw() {
  if (!state.frame) return;
  const { layers, frame: { picture, result, layers: inner } } = state;
  fit(result.size);
  pen.drawImage(picture, 0, 0, ...result.size);
  if (inner) {
    if (layers.has("saliency")) drawSaliency(inner.saliency, result.size);
    if (layers.has("masks")) inner.masks.forEach((mask) => stroke(polygon(mask), "#ff8ad8", 1.5));
    if (layers.has("keypoints")) drawKeypoints(inner.keypoints);
  }
  if (layers.has("fixations")) result.fixations.forEach(drawFixation);
  result.objects.forEach(drawObject);
  if (state.box) drawBox(state.box, result.size);
  canvas.dataset.frame = result.frame;
}

export const sideShown = () => Math.max(canvas.width, canvas.height, 1);

/** Where a pointer is in the frame, held within it. */
export function pointAt({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share, axis) => Math.min(Math.max(share, 0), 1) * state.frame.result.size[axis]);
}

/** The smallest object whose box holds this point. */
export function objectAt([x, y]) {
  const area = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);
  return state.frame.result.objects
    .filter(({ box: [x0, y0, x1, y1] }) => x >= x0 && x <= x1 && y >= y0 && y <= y1)
    .sort((one, other) => area(one) - area(other))[0];
}

on(["frame", "layers", "selected", "box", "edits"], draw);
addEventListener("resize", draw);

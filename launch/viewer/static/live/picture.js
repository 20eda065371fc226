// Draws a frame with its own outlines and layers, and says what is under the pointer.

import { on, state } from "../state.js";
import { drawLabels, placed } from "./labels.js";
import { drawLayers } from "./layers.js";
import { boxArea, canvas, colourOf, corners, fit, pen, polygon, stroke } from "./pen.js";

function spotlight(outline, size) {
  const around = polygon(outline);
  around.rect(0, 0, ...size);
  pen.fillStyle = "#0009";
  pen.fill(around, "evenodd");
  stroke(polygon(outline), "#fff", 2);
}

function draw() {
  if (!state.frame || !canvas.clientWidth) return;
  const { picture, result } = state.frame;
  fit(result.size);
  pen.drawImage(picture, 0, 0, ...result.size);
  drawLayers(state.frame);
  for (const { id, outline } of result.objects) stroke(polygon(outline), colourOf(id), id === state.selected?.id ? 4 : 2);
  drawLabels(result.objects, result.size);
  if (state.box) spotlight(state.cut ?? corners(state.box), result.size);
  canvas.dataset.frame = result.frame;
}

export const sideShown = () => Math.max(canvas.width, canvas.height, 1);

/** Where a pointer is in the frame, held within it. */
export function pointAt({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share, axis) => Math.min(Math.max(share, 0), 1) * state.frame.result.size[axis]);
}

/** The object whose label holds this point, or else the smallest whose box does. */
export function objectAt([x, y]) {
  const holds = ({ box: [x0, y0, x1, y1] }) => x >= x0 && x <= x1 && y >= y0 && y <= y1;
  return placed.find(holds)?.thing ?? state.frame.result.objects.filter(holds).sort((one, other) => boxArea(one) - boxArea(other))[0];
}

on(["frame", "layers", "selected", "box", "cut"], draw);
new ResizeObserver(() => requestAnimationFrame(draw)).observe(canvas);

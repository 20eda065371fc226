// Drawing on the picture. All coordinates are the frame's pixels, and widths are the page's.

import { $ } from "../dom.js";

export const canvas = $("#picture");
export const pen = canvas.getContext("2d", { alpha: false });
export let dot = 1; // frame pixels in one pixel of the page

export const colourOf = (id) => `hsl(${(id * 137.508) % 360} 95% 68%)`; // neighbours get distant hues

export function polygon(points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  path.closePath();
  return path;
}

export const corners = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

export const boxArea = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);

export function boxOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** A line with a dark edge, which shows on any picture. */
export function stroke(path, colour, width) {
  for (const [style, extra] of [["#0008", 1.5], [colour, 0]]) {
    Object.assign(pen, { strokeStyle: style, lineWidth: (width + extra) * dot });
    pen.stroke(path);
  }
}

/** Make the canvas as large as its stage allows, in the frame's shape. */
export function fit([width, height]) {
  $("#stage").style.setProperty("--shape", width / height);
  const zoom = (canvas.clientWidth * Math.min(devicePixelRatio, 2)) / width;
  const wanted = { width: Math.round(width * zoom), height: Math.round(height * zoom) };
  if (canvas.width !== wanted.width || canvas.height !== wanted.height) Object.assign(canvas, wanted);
  pen.setTransform(zoom, 0, 0, zoom, 0, 0);
  Object.assign(pen, { lineJoin: "round", textBaseline: "middle" });
  dot = width / canvas.clientWidth;
}

// Why an object was recognized: its stored view, the live region, and the keypoints that match.

import { viewUrl } from "../api.js";
import { $, setText } from "../dom.js";
import { on, state } from "../state.js";
import { counted, distance, listed } from "../words.js";
import { selectedSighting } from "./detail.js";

const MARGIN = 16; // pixels of the canvas around each side
const CONTEXT = 0.08; // of the live box's size, shown around it
const MOST_LINES = 40; // more would hide the pictures

const canvas = $("#why");
const pen = canvas.getContext("2d");
const stored = new Image();
let drawnFor = null; // the id whose evidence is on the canvas

/** Draw part of an image into one half, and return the map from its points to the canvas. */
function drawHalf(half, image, size, [x0, y0, x1, y1]) {
  const room = [canvas.width / 2 - 2 * MARGIN, canvas.height - 2 * MARGIN];
  const zoom = Math.min(room[0] / (x1 - x0), room[1] / (y1 - y0));
  const [width, height] = [(x1 - x0) * zoom, (y1 - y0) * zoom];
  const [left, top] = [(canvas.width * (2 * half + 1)) / 4 - width / 2, (canvas.height - height) / 2];
  pen.save();
  pen.beginPath();
  pen.roundRect(left, top, width, height, 8);
  pen.clip();
  pen.drawImage(image, left - x0 * zoom, top - y0 * zoom, size[0] * zoom, size[1] * zoom);
  pen.restore();
  return ([x, y]) => [left + (x - x0) * zoom, top + (y - y0) * zoom];
}

function drawPair(from, to, hue) {
  pen.strokeStyle = pen.fillStyle = `hsl(${hue} 95% 68% / .85)`;
  pen.lineWidth = 1.5;
  pen.stroke(new Path2D(`M${from} L${to}`));
  for (const point of [from, to]) {
    pen.beginPath();
    pen.arc(...point, 3.5, 0, 2 * Math.PI);
    pen.fill();
  }
}

function drawEvidence(seen, evidence) {
  const { picture, result } = state.frame;
  const [x0, y0, x1, y1] = seen.box;
  const pad = CONTEXT * Math.max(x1 - x0, y1 - y0);
  const storedSize = [stored.naturalWidth, stored.naturalHeight];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const inStored = drawHalf(0, stored, storedSize, [0, 0, ...storedSize]);
  const inLive = drawHalf(1, picture, result.size, [x0 - pad, y0 - pad, x1 + pad, y1 + pad]);
  const pairs = evidence.stored.length;
  for (let pair = 0; pair < pairs; pair += Math.ceil(pairs / MOST_LINES)) {
    const hue = (300 * evidence.stored[pair][1]) / storedSize[1];
    drawPair(inStored(evidence.stored[pair]), inLive(evidence.live[pair]), hue);
  }
  const grounds = pairs ? counted(pairs, "matching keypoint") : "known by its look";
  setText($("#why-caption"), listed(`${Math.round(seen.confidence * 100)}% confident`, grounds, distance(seen.position)));
  drawnFor = seen.id;
}

function draw() {
  const { selected, frame } = state;
  if (!selected) return;
  const seen = selectedSighting();
  const evidence = frame?.evidence.find(({ track }) => track === seen?.track);
  if (evidence) {
    if (stored.getAttribute("src") !== viewUrl(evidence.view)) stored.src = viewUrl(evidence.view);
    if (stored.complete && stored.naturalWidth) drawEvidence(seen, evidence);
  }
  canvas.hidden = !seen || drawnFor !== selected.id;
  $("#detail-cover").hidden = !canvas.hidden;
  if (canvas.hidden) setText($("#why-caption"), seen ? "In view." : "Not in view just now.");
}

stored.addEventListener("load", draw);
on(["frame", "selected", "status"], draw);

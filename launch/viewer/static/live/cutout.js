// What a dragged box will store, and which outlines are that very thing already.

import { $ } from "../dom.js";
import { boxOf, polygon } from "./pen.js";

const MARGIN = 12; // pixels of the canvas
const SAMPLES = 40; // along each side of an outline's box
const WITHIN = 0.7; // share of the smaller outline that lies in the larger
const COMPARABLE = 0.3; // share of the larger that the smaller must fill

const canvas = $("#cut-out");
const pen = canvas.getContext("2d");

export function drawCutOut({ picture, result }, outline) {
  const [x0, y0, x1, y1] = boxOf(outline);
  const zoom = Math.min((canvas.width - 2 * MARGIN) / (x1 - x0), (canvas.height - 2 * MARGIN) / (y1 - y0));
  pen.reset();
  pen.save();
  pen.setTransform(zoom, 0, 0, zoom, (canvas.width - zoom * (x0 + x1)) / 2, (canvas.height - zoom * (y0 + y1)) / 2);
  pen.clip(polygon(outline));
  pen.drawImage(picture, 0, 0, ...result.size);
  pen.restore();
}

/** The share of one outline that lies in another. */
function shareWithin(outline, other) {
  const [[x0, y0, x1, y1], own, theirs] = [boxOf(outline), polygon(outline), polygon(other)];
  let [inside, shared] = [0, 0];
  for (let sample = 0; sample < SAMPLES ** 2; sample++) {
    const point = [x0 + ((x1 - x0) * ((sample % SAMPLES) + 0.5)) / SAMPLES, y0 + ((y1 - y0) * sample) / SAMPLES ** 2];
    if (!pen.isPointInPath(own, ...point)) continue;
    inside++;
    shared += pen.isPointInPath(theirs, ...point);
  }
  return inside && shared / inside;
}

/** The outlined objects in the same place. An unnamed one may be only a part, such as its label. */
export function coinciding(objects, outline) {
  const same = objects.filter((seen) => {
    const shares = [shareWithin(seen.outline, outline), shareWithin(outline, seen.outline)];
    return (Math.max(...shares) > WITHIN && Math.min(...shares) > COMPARABLE) || (!seen.name && shares[0] > WITHIN);
  });
  return [...new Map(same.map((seen) => [seen.id, seen])).values()];
}

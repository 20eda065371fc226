// A paused frame, and the few that were computed ahead of it, predate the user's edits.
// Their outlines are corrected here until the run has caught up.

import { state, update } from "../state.js";

const CATCH_UP_MS = 1500;
const AHEAD = 8; // frames: more than a run ever has in flight

let corrections = [];

/** `change` maps a frame's objects to what they should be. Returns a function that withdraws it. */
function correct(change) {
  const until = { time: performance.now() + CATCH_UP_MS, frame: (state.status?.frame ?? 0) + AHEAD };
  const correction = { change, until };
  corrections.push(correction);
  redraw();
  return () => {
    corrections = corrections.filter((other) => other !== correction);
    redraw();
  };
}

function redraw() {
  if (state.frame) update({ frame: apply(state.frame) });
}

function apply(frame) {
  frame.reported ??= frame.result.objects;
  frame.result.objects = corrections.reduce((objects, { change }) => change(objects, frame), frame.reported);
  return frame;
}

/** The object with this id has become `heir`, or with null is forgotten. */
export function relabel(id, heir) {
  return correct((objects) =>
    objects.flatMap((seen) => {
      if (seen.id !== id && seen.id !== heir?.id) return [seen];
      return heir ? [{ ...seen, id: heir.id, name: heir.name }] : [];
    }),
  );
}

export const dropTrack = (track) => correct((objects) => objects.filter((seen) => seen.track !== track));

/** Outline what has just been taught, on the frame that it was taught from. */
export function addOutline(serial, sighting) {
  return correct((objects, frame) => (frame.serial === serial ? [...objects, sighting] : objects));
}

/** For a frame that has just arrived. */
export function corrected(frame) {
  corrections = corrections.filter(({ until }) =>
    state.status?.paused ? frame.result.frame <= until.frame : performance.now() < until.time,
  );
  return apply(frame);
}

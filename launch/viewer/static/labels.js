// A paused frame, and the few that were computed ahead of it, predate the user's edits.
// Their labels are corrected here until the run has caught up.

import { state, update } from "./state.js";

const CATCH_UP_MS = 1500;

let edits = [];
let staleUntil = 0;

function apply({ result }, { id, heir }) {
  result.objects = result.objects.flatMap((seen) => {
    if (seen.id !== id && seen.id !== heir?.id) return [seen];
    return heir ? [{ ...seen, id: heir.id, name: heir.name }] : [];
  });
}

/** The object with this id has become `heir`, or with null is forgotten. */
export function relabel(id, heir) {
  edits.push({ id, heir });
  staleUntil = performance.now() + CATCH_UP_MS;
  if (state.frame) update({ frame: corrected(state.frame) });
}

export function corrected(frame) {
  if (!state.status?.paused && performance.now() > staleUntil) edits = [];
  for (const edit of edits) apply(frame, edit);
  return frame;
}

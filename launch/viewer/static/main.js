// Starts the parts of the page, and pulls frames and status from the run.

import { fetchFrame, get, sleep } from "./api.js";
import { corrected } from "./labels.js";
import { sideShown } from "./picture.js";
import { isOver, state, update } from "./state.js";
import "./controls.js";
import "./detail.js";
import "./gallery.js";
import "./health.js";
import "./teach.js";
import "./why.js";

const RETRY_MS = 1000;
const IDLE_MS = 100;

function wishes() {
  const layers = [...state.layers].some((layer) => layer !== "fixations");
  if (state.selected) return { layers, explain: state.selected.id }; // its panel enlarges a part
  return state.frame ? { layers, side: sideShown() } : { layers };
}

/** The run sets the pace: a request waits for the next frame that is shown. */
async function pullFrames() {
  while (!isOver()) {
    if (document.hidden || state.box) {
      await sleep(IDLE_MS); // a page that does not ask costs the run nothing
      continue;
    }
    try {
      const frame = await fetchFrame(state.frame?.serial ?? 0, wishes());
      if (frame && !state.box) {
        state.frame?.picture.close();
        update({ frame: corrected(frame) });
      }
    } catch {
      await sleep(RETRY_MS);
    }
  }
}

async function pullStatus() {
  while (!state.status?.ending) {
    try {
      update({ status: await get("status", { wait: state.status !== null }), gone: false });
    } catch {
      update({ gone: true });
      await sleep(RETRY_MS);
    }
  }
}

pullStatus();
pullFrames();

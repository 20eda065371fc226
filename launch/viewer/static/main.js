// Starts the parts of the page, and pulls frames and status from the run.

import { fetchFrame, get, sleep } from "./api.js";
import { corrected } from "./labels.js";
import { state, update } from "./state.js";
import "./controls.js";
import "./detail.js";
import "./gallery.js";
import "./health.js";
import "./picture.js";
import "./teach.js";
import "./why.js";

const RETRY_MS = 1000;

function needsInspection() {
  const selectedInView = state.frame?.result.objects.some(({ id }) => id === state.selected?.id);
  return selectedInView || [...state.layers].some((layer) => layer !== "fixations");
}

async function pullFrames() {
  while (!state.status?.ending) {
    // A hidden page gets no animation frames, so it stops asking and costs the run nothing.
    await new Promise(requestAnimationFrame);
    if (state.box) continue;
    const pace = sleep(1000 / (state.status?.max_rate ?? 10) - 8);
    try {
      const frame = await fetchFrame(state.frame?.serial ?? 0, needsInspection());
      if (frame && !state.box) {
        state.frame?.picture.close();
        update({ frame: corrected(frame) });
      }
    } catch {
      await sleep(RETRY_MS);
    }
    await pace;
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

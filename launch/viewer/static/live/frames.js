// Pulls frames from the run while the live page is open.

import { fetchFrame, sleep } from "../api.js";
import { isOver, state, update } from "../state.js";
import { corrected } from "./corrections.js";
import { sideShown } from "./picture.js";

const RETRY_MS = 1000;
const IDLE_MS = 100;

function wishes() {
  const layers = [...state.layers].some((layer) => layer !== "fixations");
  const wanted = { layers, keypoints: state.layers.has("keypoints") };
  if (state.selected) return { ...wanted, explain: state.selected.id }; // at full size, as the panel enlarges the object
  return state.frame ? { ...wanted, side: sideShown() } : wanted;
}

/** The run sets the pace: a request waits for the next frame that is shown. */
async function pullFrames() {
  while (!state.status?.ending) {
    if (document.hidden || state.box || state.place.page !== "live" || isOver()) {
      await sleep(IDLE_MS); // a page that does not ask costs the run nothing
      continue;
    }
    const frame = await fetchFrame(state.frame?.serial ?? 0, wishes()).catch(() => sleep(RETRY_MS));
    if (frame && !state.box) {
      state.frame?.picture.close();
      update({ frame: corrected(frame) });
    }
  }
}

pullFrames();

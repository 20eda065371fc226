// Starts the parts of the page, and keeps asking how foveate is doing.

import { setAlert } from "./alerts.js";
import { PATIENCE_MS, get, sleep } from "./api.js";
import { $, handle, shortcuts } from "./dom.js";
import { arrive } from "./places.js";
import { hasRun, on, state, update } from "./state.js";
import "./library/duplicates.js";
import "./library/grid.js";
import "./library/history.js";
import "./library/object.js";
import "./library/refused.js";
import "./library/tidying.js";
import "./live/controls.js";
import "./live/detail.js";
import "./live/frames.js";
import "./live/health.js";
import "./live/recent.js";
import "./live/search.js";
import "./live/teach.js";
import "./live/why.js";

const RETRY_MS = 1000;

let isLeaving = false;

async function pullStatus() {
  while (!state.status?.ending && !isLeaving) {
    const status = await get("status", { wait: state.status !== null && !state.gone }, PATIENCE_MS).catch(() => null);
    if (status && state.gone) catchUp();
    update(status ? { status, gone: false } : { gone: true });
    if (!status) await sleep(RETRY_MS);
    else if (!state.place.page) arrive();
  }
}

/** The connection is back: fetch again what it failed to bring. */
function catchUp() {
  for (const image of document.querySelectorAll("img[src]")) {
    if (image.complete && !image.naturalWidth) image.setAttribute("src", image.getAttribute("src"));
  }
  update({ edits: state.edits + 1 });
}

function showConnection() {
  const { status, gone } = state;
  const ended = status?.ending && (status.ending.reason || "Foveate has ended. You can close this page.");
  setAlert("connection", ended || (gone && "No connection to foveate. Trying again…"), { tone: ended && !status.ending.failed ? "warn" : "bad" });
  document.body.classList.toggle("over", gone || Boolean(ended));
  document.body.classList.toggle("has-run", hasRun());
  document.body.classList.toggle("read-only", !status?.writable);
  const why = hasRun() ? "This run has --no-learn, so the database stays as it is." : "This file can only be read, so nothing can be changed.";
  setAlert("read-only", status && !status.writable && why, { tone: "plain" });
}

// Only this goodbye ends a run that waits for its page. A broken connection does not.
addEventListener("pagehide", () => {
  isLeaving = true;
  navigator.sendBeacon("leave");
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
handle($("#show-keys"), "click", () => $("#keys").showModal());
shortcuts(null, { "?": () => $("#keys").showModal() });
on(["gone"], showConnection);
pullStatus();

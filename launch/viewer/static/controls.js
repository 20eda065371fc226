// The buttons and switches under the picture.

import { control, get } from "./api.js";
import { $, handle, setText, title } from "./dom.js";
import { on, state, update } from "./state.js";

let target = null;

async function showTarget(key) {
  target = key;
  $("#finding").hidden = key === null;
  if (key === null) return;
  const name = await get("object", { key }).then(title, () => key);
  if (target === key) setText($("#finding bdi"), `Searching for ${name}`);
}

function showControls() {
  const { pausable, paused, learn, writable, find, health } = state.status;
  document.body.classList.toggle("read-only", !writable);
  $("#pause").hidden = $("#step").hidden = !pausable;
  setText($("#pause"), paused ? "Play" : "Pause");
  $("#step").disabled = !paused;
  $("#learn").checked = learn;
  const reason = writable
    ? health.learning_paused && `Learning has stopped. ${health.learning_paused}`
    : "This run has --no-learn, so the database stays as it is.";
  $("#not-learning").hidden = !reason;
  setText($("#not-learning"), reason ?? "");
  if (find !== target) showTarget(find);
}

handle($("#pause"), "click", () => control({ do: state.status.paused ? "resume" : "pause" }));
handle($("#step"), "click", () => control({ do: "step" }));
handle($("#learn"), "change", ({ target }) => control({ do: target.checked ? "learn" : "stop learning" }));
handle($("#finding button"), "click", () => control({ do: "find", id: null }));
handle($("#layers"), "change", () => {
  const checked = [...$("#layers").querySelectorAll(":checked")];
  update({ layers: new Set(checked.map((input) => input.name)) });
});
on(["status"], showControls);
on(["edits"], () => showTarget(target));

// The buttons and switches around the picture.

import { setAlert } from "../alerts.js";
import { control } from "../api.js";
import { $, handle, setText, shortcuts } from "../dom.js";
import { hasRun, isOver, on, state, update } from "../state.js";

let isReplayAsked = false;

function showControls() {
  if (!hasRun()) return;
  const { pausable, paused, learn, writable, health, frame, total, finished, replayable, ending } = state.status;
  $("#transport").hidden = !pausable;
  setText($("#pause"), paused ? "Play" : "Pause");
  const isIdle = isOver() || state.gone;
  $("#pause").disabled = isIdle;
  $("#step").disabled = !paused || isIdle;
  const done = finished && total ? total : (frame ?? -1) + 1;
  Object.assign($("#progress"), { max: total ?? 1, value: done, hidden: !total });
  setText($("#place"), `Frame ${done.toLocaleString()}${total ? ` of ${total.toLocaleString()}` : ""}`);
  isReplayAsked &&= finished;
  $("#afterwards").hidden = !finished || Boolean(ending) || state.gone;
  Object.assign($("#replay"), { hidden: !replayable, disabled: isReplayAsked });
  setText($("#replay"), isReplayAsked ? "Starting…" : "Replay");
  for (const node of document.querySelectorAll(".steers")) node.inert = isIdle;
  $("#learn").checked = learn;
  const mayLearn = writable && !isOver();
  const again = { verb: "Switch it on", action: () => control({ do: "learn" }) };
  setAlert("learning off", mayLearn && !learn && "Learning is off: nothing new is stored.", again);
  setAlert("no room", mayLearn && health.learning_paused && `Learning has stopped. ${health.learning_paused}`, { tone: "bad" });
}

function replay() {
  isReplayAsked = true;
  return control({ do: "replay" });
}

const toggleFullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
const press = (selector) => () => $("#transport").hidden || $(selector).click();

handle($("#pause"), "click", () => control({ do: state.status.paused ? "resume" : "pause" }));
handle($("#step"), "click", () => control({ do: "step" }));
handle($("#replay"), "click", replay);
handle($("#end"), "click", () => control({ do: "end" }));
handle($("#learn"), "change", ({ target }) => control({ do: target.checked ? "learn" : "stop learning" }));
handle($("#layers"), "change", () => {
  const checked = [...$("#layers").querySelectorAll(":checked")];
  update({ layers: new Set(checked.map((input) => input.name)) });
});
$("#full-screen").hidden = !document.fullscreenEnabled;
handle($("#full-screen"), "click", toggleFullScreen);
handle(document, "fullscreenchange", () => setText($("#full-screen"), document.fullscreenElement ? "Leave full screen" : "Full screen"));
shortcuts("live", { " ": press("#pause"), ArrowRight: press("#step"), f: toggleFullScreen });
on(["status", "gone"], showControls);
on(["place"], () => state.place.page !== "live" && document.fullscreenElement && document.exitFullscreen());

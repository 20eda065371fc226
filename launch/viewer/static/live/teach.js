// The pointer on the picture: a click picks an object, and a drag teaches what is in the box.

import { $, handle, setText } from "../dom.js";
import { post } from "../api.js";
import { isOver, on, state, update } from "../state.js";
import { beginLesson, endLesson } from "./lesson.js";
import { canvas } from "./pen.js";
import { objectAt, pointAt } from "./picture.js";

const SHORTEST_DRAG = 8; // pixels of the page; less is a click

let press = null;
let armed = false; // a finger scrolls the page unless the user has asked to draw a box

function arm(value) {
  armed = value;
  $("#arm").ariaPressed = armed;
  $("#stage").classList.toggle("armed", armed);
  showHint();
}

function showHint() {
  $("#hint").hidden = !state.box && !armed;
  setText($("#hint"), state.box ? "Held still for teaching" : "Drag a box around the thing");
}

function cancel() {
  press = null;
  endLesson();
  arm(false);
}

function onPress(event) {
  if (!state.frame || event.button !== 0 || $("#teach-name").readOnly) return;
  const mayDrag = state.status?.writable && !isOver() && (armed || event.pointerType === "mouse");
  const start = pointAt(event);
  press = { start, event, mayDrag, dragged: false, thing: objectAt(start) };
  canvas.setPointerCapture(event.pointerId);
}

function onMove(event) {
  if (!press?.mayDrag) return;
  const distance = Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY);
  if (!press.dragged) {
    if (distance < SHORTEST_DRAG) return;
    press.dragged = true;
    post("prepare").catch(() => {}); // only starts the helper early; the later cut reports any fault
  }
  const [[x0, y0], [x1, y1]] = [press.start, pointAt(event)];
  update({ box: [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)], cut: null });
}

function onRelease() {
  const { dragged, thing } = press ?? {};
  press = null;
  if (dragged) {
    arm(false);
    return beginLesson();
  }
  if (!state.box) update({ selected: thing ? { id: thing.id, track: thing.track } : null });
}

canvas.addEventListener("pointerdown", onPress);
canvas.addEventListener("pointermove", onMove);
// Otherwise Chromium takes a quick drag for a fling, and swallows the next tap to stop it.
canvas.addEventListener("touchmove", (event) => armed && event.preventDefault(), { passive: false });
canvas.addEventListener("pointercancel", () => (press?.dragged ? cancel() : (press = null)));
handle(canvas, "pointerup", onRelease);
handle($("#teach-cancel"), "click", cancel);
handle($("#arm"), "click", () => arm(!armed));
addEventListener("keydown", ({ key }) => key === "Escape" && (state.box || armed) && !$("dialog[open]") && cancel());
on(["box"], showHint);
on(["place"], () => state.box && cancel());

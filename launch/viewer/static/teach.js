// The pointer on the picture: a click picks an object, and a drag teaches what is in the box.

import { edit, page, post } from "./api.js";
import { pick } from "./detail.js";
import { $, handle, setText, toast } from "./dom.js";
import { objectAt, pointAt } from "./picture.js";
import { on, state, update } from "./state.js";

const SHORTEST_DRAG = 8; // pixels of the page; less is a click

const canvas = $("#picture");
let press = null;
let armed = false; // a finger scrolls the page unless the user has asked to draw a box

function arm(value) {
  armed = value;
  $("#arm").setAttribute("aria-pressed", armed);
  $("#stage").classList.toggle("armed", armed);
  showHint();
}

function showHint() {
  $("#hint").hidden = !state.box && !armed;
  setText($("#hint"), state.box ? "Held still for teaching" : "Drag a box around the thing");
}

function finish() {
  press = null;
  $("#teach").hidden = true;
  $("#teach").reset();
  update({ box: null });
  arm(false);
}

function onPress(event) {
  if (!state.frame || event.button !== 0 || $("#teach").inert) return;
  const mayDrag = state.status?.writable && (armed || event.pointerType === "mouse");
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
    post("prepare").catch(() => {}); // a head start only; teaching reports any fault
  }
  const [[x0, y0], [x1, y1]] = [press.start, pointAt(event)];
  update({ box: [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)] });
}

async function onRelease() {
  const { dragged, thing } = press ?? {};
  press = null;
  if (dragged) {
    $("#teach").hidden = false;
    $("#teach-name").focus();
  } else if (thing && !state.box) {
    await pick(thing);
  }
}

async function teach() {
  const name = $("#teach-name").value;
  $("#teach").inert = true;
  setText($("#teach .primary"), "Teaching…");
  try {
    const { id } = await edit("teach", { page, serial: state.frame.serial, box: state.box, name });
    finish();
    update({ selected: { id } });
    toast(`Taught ${name}.`);
  } finally {
    $("#teach").inert = false;
    setText($("#teach .primary"), "Teach");
  }
}

canvas.addEventListener("pointerdown", onPress);
canvas.addEventListener("pointermove", onMove);
// Otherwise Chromium takes a quick drag for a fling, and swallows the next tap to stop it.
canvas.addEventListener("touchmove", (event) => armed && event.preventDefault(), { passive: false });
canvas.addEventListener("pointercancel", () => (press?.dragged ? finish() : (press = null)));
handle(canvas, "pointerup", onRelease);
handle($("#teach"), "submit", teach);
handle($("#teach-cancel"), "click", finish);
handle($("#arm"), "click", () => arm(!armed));
addEventListener("keydown", ({ key }) => key === "Escape" && finish());
on(["box"], showHint);

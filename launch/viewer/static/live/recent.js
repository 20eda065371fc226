// Beside the picture: what is in view, and what was lately.

import { get, viewUrl } from "../api.js";
import { $, arrange, element, handle, setText } from "../dom.js";
import { keepFresh } from "../places.js";
import { inView, on, state, update } from "../state.js";
import { presence, title } from "../words.js";
import { colourOf } from "./pen.js";

const MOST = 12;

let things = [];
let present = "";

function makeRow({ id }) {
  const text = element("span", {}, element("bdi"), element("small"));
  const row = element("button", { className: "entry" }, element("img", { alt: "" }), text);
  row.style.setProperty("--tone", colourOf(id));
  handle(row, "click", () => update({ selected: { id } }));
  return row;
}

function showRow(row, thing) {
  const isInView = inView().some(({ id }) => id === thing.id);
  if (row.firstChild.getAttribute("src") !== viewUrl(thing.cover)) row.firstChild.src = viewUrl(thing.cover);
  setText(row.querySelector("bdi"), title(thing));
  setText(row.querySelector("small"), presence(thing, isInView));
  row.querySelector("small").classList.toggle("dot", isInView);
  row.ariaPressed = thing.id === state.selected?.id;
}

const showRows = () => arrange($("#recent-list"), things, ({ id }) => id, makeRow, showRow);

const refresh = keepFresh("live", () => get("objects", { order: "seen", limit: MOST }), ({ total, objects }) => {
  things = objects;
  showRows();
  setText($("#recent-all"), total ? `All ${total.toLocaleString()}` : "");
  $("#recent-empty").hidden = total > 0;
});

on(["selected"], showRows);
on(["frame", "status"], () => {
  const before = present;
  present = inView().map(({ id }) => id).join();
  if (present === before) return;
  showRows();
  if (inView().some(({ id }) => !things.some((thing) => thing.id === id)) && things.length < MOST) refresh();
});

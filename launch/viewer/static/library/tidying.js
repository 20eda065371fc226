// Working on the library's cards by pointer and keyboard: selecting, naming, merging, forgetting.

import { forget, merge, mergeWithAnother, namedFirst, rename } from "../actions.js";
import { $, attempt, element, handle, setText, shortcuts } from "../dom.js";
import { go } from "../places.js";
import { state } from "../state.js";
import { cards, cursor, load, point, total } from "./grid.js";

const grid = $("#cards");
let anchor = null; // the card from which a range is selected

const tickOf = (card) => card.querySelector(".tick");
const selected = () => cards().filter((card) => tickOf(card).checked);
const targets = () => (selected().length ? selected() : [cursor()].filter(Boolean)).map(({ item }) => item);
const editing = (action) => (event) => state.status.writable && action(event);

function showSelection() {
  const count = selected().length;
  $("#selection").hidden = !count;
  grid.classList.toggle("selecting", count > 0);
  setText($("#selected-count"), `${count.toLocaleString()} selected`);
  setText($("#select-all"), `Select all ${total.toLocaleString()}`);
  $("#select-all").hidden = count >= total;
}

function select(some, checked) {
  for (const card of some) tickOf(card).checked = checked;
  showSelection();
}

function toggle(card, { shiftKey }, checked = !tickOf(card).checked) {
  const ends = [shiftKey && anchor?.isConnected ? anchor : card, card].map((end) => cards().indexOf(end));
  select(cards().slice(Math.min(...ends), Math.max(...ends) + 1), checked);
  anchor = card;
}

async function selectAll() {
  await load(total);
  select(cards(), true);
}

const selectNone = () => select(cards(), false);

function moveTo(card) {
  if (!card) return;
  point(card, { focus: true });
  card.scrollIntoView({ block: "nearest" });
}

function move(across, down, { shiftKey }) {
  const [all, from] = [cards(), cursor()];
  if (document.activeElement !== from) return moveTo(from);
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const [start, end] = [all.indexOf(from), Math.min(all.indexOf(from) + across + down * columns, all.length - 1)];
  if (end < 0) return;
  if (shiftKey && state.status.writable) select(all.slice(Math.min(start, end), Math.max(start, end) + 1), true);
  moveTo(all[end]);
}

/** Enter saves and goes on to the next card, a click elsewhere saves, and Escape does not. */
function startNaming(card) {
  if (!card || card.classList.contains("naming")) return;
  const thing = card.item;
  const field = element("input", { value: thing.name ?? "", placeholder: "Give it a name", maxLength: 255, ariaLabel: "Name" });
  let isBusy = false;
  function close() {
    isBusy = true;
    card.classList.remove("naming");
    field.remove();
  }
  async function save(then) {
    if (isBusy) return;
    isBusy = true;
    const [name, next] = [field.value.trim() || null, card.nextSibling];
    try {
      if (name !== thing.name && !(await rename(thing, name))) return field.focus();
    } finally {
      isBusy = false;
    }
    close();
    then?.(next);
  }
  handle(field, "keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) return save((next) => (next?.isConnected ? startNaming(next) : moveTo(card)));
    if (event.key !== "Escape") return;
    close();
    moveTo(card);
  });
  handle(field, "blur", () => document.hasFocus() && save().catch((error) => (close(), Promise.reject(error))));
  moveTo(card);
  card.classList.add("naming");
  card.querySelector(".name").after(field);
  field.select();
  field.focus();
}

async function mergeTargets() {
  const things = targets();
  if (things.length && (await (things.length > 1 ? merge(namedFirst(things)) : mergeWithAnother(things[0])))) done();
}

async function forgetTargets() {
  if (targets().length && (await forget(targets()))) done();
}

function done() {
  selectNone();
  if (cursor()) point(cursor(), { focus: true });
}

grid.addEventListener("click", (event) => {
  const { target } = event;
  const card = target.closest(".card");
  if (!card || target.matches("input:not(.tick)")) return;
  point(card, { focus: true });
  if (!state.status.writable) return;
  if (target.matches(".tick")) return toggle(card, event, target.checked);
  if (event.shiftKey || selected().length) {
    event.preventDefault();
    return toggle(card, event);
  }
  if (target.closest(".name")) attempt(() => startNaming(card));
});
grid.addEventListener("shown", showSelection);
handle($("#filter"), "keydown", ({ key }) => ["Enter", "ArrowDown"].includes(key) && moveTo(cards()[0]));
handle($("#select-all"), "click", selectAll);
handle($("#select-none"), "click", selectNone);
handle($("#merge-selected"), "click", mergeTargets);
handle($("#forget-selected"), "click", forgetTargets);
shortcuts("library", {
  "/": () => $("#filter").select(),
  ArrowLeft: (event) => move(-1, 0, event),
  ArrowRight: (event) => move(1, 0, event),
  ArrowUp: (event) => move(0, -1, event),
  ArrowDown: (event) => move(0, 1, event),
  Enter: ({ target }) => (target.matches("a") ? target.click() : cursor() && go("object", { id: cursor().item.id })),
  Escape: selectNone,
  " ": editing((event) => cursor() && toggle(cursor(), event)),
  "Ctrl+a": editing(selectAll),
  n: editing(() => startNaming(cursor())),
  F2: editing(() => startNaming(cursor())),
  m: editing(mergeTargets),
  Delete: editing(forgetTargets),
  Backspace: editing(forgetTargets),
});

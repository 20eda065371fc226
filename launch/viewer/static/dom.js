// Small helpers for the page. Text only ever enters it as text nodes, never as markup.

import { Refusal } from "./api.js";
import { state } from "./state.js";

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function button(text, action, className = "") {
  const node = element("button", { type: "button", className }, text);
  handle(node, "click", action);
  return node;
}

/** Unchanged text is left alone, so that it stays selected and is not read out again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Give a parent one child for each item. A child that stays keeps its pictures and the focus. */
export function arrange(parent, items, keyOf, make, show = () => {}) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const children = items.map((item) => {
    const key = String(keyOf(item));
    const child = old.get(key) ?? make(item);
    old.delete(key);
    child.dataset.key = key;
    child.item = item;
    show(child, item);
    return child;
  });
  for (const child of old.values()) child.remove();
  const focused = document.activeElement;
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

let toastTimer;
let undoing = null;

export function toast(text, { tone = "good", undo = null } = {}) {
  undoing = undo;
  $("#toast").className = tone;
  $("#toast span").textContent = text;
  $("#toast button").hidden = !undo;
  $("#toast").hidePopover(); // so that it comes up above whatever has opened since
  $("#toast").showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(dismissToast, tone === "good" && !undo ? 3000 : 10_000);
}

function dismissToast() {
  undoing = null;
  $("#toast").hidePopover();
}

function undo() {
  const action = undoing;
  dismissToast();
  return action?.();
}

/** Run an action, and show the user what went wrong with it. */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    const unanswered = error.name === "TimeoutError" || /fetch|network|load failed/i.test(error.message);
    if (!(error instanceof Refusal || unanswered)) throw error;
    toast(error instanceof Refusal ? error.message : "Foveate does not answer.", { tone: "bad" });
  }
}

export function handle(node, type, action) {
  node.addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    attempt(() => action(event));
  });
}

/** Keys that act on one page, or with null on all, unless the user is typing or being asked. */
export function shortcuts(page, actions) {
  addEventListener("keydown", (event) => {
    const letter = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = actions[event.ctrlKey || event.metaKey ? `Ctrl+${letter}` : letter];
    const typing = event.target.matches("input:not([type=checkbox]), select");
    const pressing = [" ", "Enter"].includes(letter) && event.target.matches("button, input, summary");
    const held = event.repeat && !letter.startsWith("Arrow");
    if (!action || typing || pressing || held || event.altKey || event.defaultPrevented) return;
    if ($("dialog[open]") || (page && page !== state.place.page)) return;
    event.preventDefault();
    attempt(() => action(event));
  });
}

handle($("#toast button"), "click", undo);
shortcuts(null, { u: undo });

// Small helpers for the page. Text only ever enters it as text nodes, never as markup.

import { Refusal } from "./api.js";

export const $ = (selector) => document.querySelector(selector);
export const title = (thing) => thing.name ?? `Object ${thing.id}`;
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Unchanged text is left alone, so that it stays selected and is not read out again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function ago(seconds) {
  if (seconds === null) return "not seen yet";
  const past = Date.now() / 1000 - seconds;
  for (const [unit, length] of [["d", 86400], ["h", 3600], ["min", 60]]) {
    if (past >= length) return `${Math.floor(past / length)} ${unit} ago`;
  }
  return "just now";
}

let toastTimer;

export function toast(text, tone = "good") {
  Object.assign($("#toast"), { textContent: text, className: tone, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), tone === "good" ? 3000 : 8000);
}

/** Handle an event, and show the user what went wrong with it. */
export function handle(node, type, action) {
  node.addEventListener(type, async (event) => {
    if (type === "submit") event.preventDefault();
    try {
      await action(event);
    } catch (error) {
      toast(error instanceof Refusal ? error.message : "The run does not answer.", "bad");
    }
  });
}

export function confirmed(question, consequence, verb) {
  const dialog = $("#confirm");
  dialog.querySelector("h2").textContent = question;
  dialog.querySelector("p").textContent = consequence;
  dialog.querySelector("[value=yes]").textContent = verb;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

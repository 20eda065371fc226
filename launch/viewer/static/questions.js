// The dialog that asks before a change, with pictures of what the change is about.

import { get, lookUp, viewUrl } from "./api.js";
import { $, arrange, button, element, handle, toast } from "./dom.js";
import { counted, title } from "./words.js";

const PERIOD_MS = 1000;
const MOST_PICTURES = 12;

const dialog = $("#question");
let settle = null;

export function portrait(thing) {
  return element(
    "figure",
    { className: "portrait" },
    element("img", { src: viewUrl(thing.cover), alt: "", loading: "lazy" }),
    element("bdi", {}, title(thing)),
    element("small", {}, `Id ${thing.id} · ${counted(thing.views, "view")}`),
  );
}

export function portraits(things, make = portrait) {
  const rest = things.length - MOST_PICTURES;
  const more = rest > 0 ? [element("p", { className: "faint" }, `and ${rest.toLocaleString()} more`)] : [];
  const className = things.length > 3 ? "portraits many" : "portraits";
  return element("div", { className }, ...things.slice(0, MOST_PICTURES).map(make), ...more);
}

export const note = (text) => element("p", {}, text);

/**
 * Resolves to the value of the answer, or null. Each answer is [text, value, class], and the last
 * has the focus. The question is withdrawn if an object that it is `about` is forgotten.
 */
export function ask(question, { body, answers, about = [] }) {
  settle?.(null);
  const { promise, resolve } = Promise.withResolvers();
  const watch = setInterval(() => withdrawIfGone(about, promise).catch(() => {}), PERIOD_MS);
  settle = Object.assign(
    (value) => {
      settle = null;
      clearInterval(watch);
      dialog.close();
      resolve(value);
    },
    { promise },
  );
  const buttons = [["Cancel", null], ...answers].map(([text, value, className]) => button(text, () => settle(value), className));
  dialog.querySelector("h2").textContent = question;
  $("#question-body").replaceChildren(...body);
  $("#answers").replaceChildren(...buttons);
  dialog.showModal();
  (dialog.querySelector("input[type=search]") ?? buttons.at(-1)).focus();
  return promise;
}

async function withdrawIfGone(things, promise) {
  for (const thing of things.slice(0, MOST_PICTURES)) {
    if (!(await lookUp(thing.id)) && settle?.promise === promise) {
      settle(null);
      toast(`${title(thing)} has been forgotten meanwhile.`, { tone: "warn" });
    }
  }
}

/** Let the user pick any other object. */
export function pickPartner(thing) {
  const filter = element("input", { type: "search", placeholder: "Name or id", ariaLabel: "Filter by name or id" });
  const list = element("div", { className: "portraits many choices" });
  let searching;
  async function search() {
    const containing = filter.value;
    const { objects } = await get("objects", { containing, order: "seen", limit: 60 });
    if (containing !== filter.value) return;
    const others = objects.filter(({ id }) => id !== thing.id);
    arrange(list, others, ({ id }) => id, (other) => button(portrait(other), ({ currentTarget }) => settle(currentTarget.item)));
  }
  handle(filter, "input", () => (searching = search()));
  handle(filter, "keydown", async (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // or this same press would also answer the question that follows
    await searching;
    list.firstChild?.click();
  });
  filter.dispatchEvent(new Event("input"));
  return ask(`Which object is the same as ${title(thing)}?`, { body: [filter, list], answers: [], about: [thing] });
}

dialog.addEventListener("close", () => dialog.open || settle?.(null));
dialog.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

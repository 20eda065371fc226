// The pages. The address holds which is open and what it shows, so that a reload comes back to it.

import { setAlert } from "./alerts.js";
import { Refusal } from "./api.js";
import { $ } from "./dom.js";
import { hasRun, on, state, update } from "./state.js";

const PERIOD_MS = 2000;
const PAGES = [...document.querySelectorAll("main")].map((main) => main.id);

export function addressOf(page, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return `#${page}${query.size ? `?${query}` : ""}`;
}

export function go(page, values, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(page, values));
  arrive();
}

export function arrive() {
  const [, asked, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const exists = PAGES.includes(asked) && (asked !== "live" || hasRun());
  const page = exists ? asked : hasRun() ? "live" : "library";
  if (page !== state.place.page) {
    $("dialog[open]")?.close();
    for (const name of PAGES) $(`#${name}`).hidden = name !== page;
    scrollTo(0, 0);
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.pages.split(" ").includes(page) ? "page" : null;
  }
  update({ place: { ...Object.fromEntries(new URLSearchParams(query)), page } });
}

/**
 * While a page is open, `show` what `load` gives: on arriving, after an edit, and every so often.
 * Only the latest request counts. Returns a function that does it now.
 */
export function keepFresh(page, load, show) {
  let latest = null;
  let loading = false;
  function refresh() {
    if (state.place.page !== page) return (latest = null);
    loading = true;
    const turn = Promise.resolve(load())
      .then((answer) => {
        setAlert("reading", null);
        return turn === latest ? show(answer) : latest;
      }, showFault)
      .finally(() => (loading &&= turn !== latest));
    return (latest = turn);
  }
  on(["place", "edits"], refresh);
  setInterval(() => (latest && loading) || document.hidden || state.status?.ending || refresh(), PERIOD_MS);
  return refresh;
}

/** A lost connection has an alert of its own. */
function showFault(error) {
  if (error instanceof Refusal) setAlert("reading", error.message, { tone: "bad" });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => state.status && arrive());

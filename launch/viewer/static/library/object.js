// One object's own page.

import { forget, mergeWithAnother, nameForm, unmerge } from "../actions.js";
import { control, edit, get, lookUp, seen } from "../api.js";
import { $, arrange, button, element, handle, setText, shortcuts, toast } from "../dom.js";
import { go, keepFresh } from "../places.js";
import { ask, note } from "../questions.js";
import { on, state } from "../state.js";
import { facts, listed, title } from "../words.js";
import { fetchObjects, spot } from "./grid.js";
import { showViews } from "./views.js";
import { lastSeen, showVisits, tableRows, timeline } from "./visits.js";

const MOST_VISITS = 1000;
const LISTED_VISITS = 8;
const BEYOND = 1000; // objects past the loaded cards that Next can reach

const showName = nameForm($("#object-rename"));
let thing = null;
let neighbours = []; // the library's ids, as they were when the user came from it
let isForgetting = false;

async function load() {
  const fresh = await lookUp(state.place.id ?? 0);
  return fresh && { ...fresh, visits: await get("history", { key: fresh.id, limit: MOST_VISITS }) };
}

function show(fresh) {
  if (!fresh) {
    if (isForgetting) return;
    toast("That object has been forgotten.", { tone: "warn" });
    return go("library", spot.query, { replace: true });
  }
  if (String(fresh.id) !== state.place.id) return go("object", { id: fresh.id }, { replace: true }); // it was merged
  thing = fresh;
  spot.cursor = thing.id;
  $("#object").classList.remove("loading");
  showName(thing);
  setText($("#object-title"), title(thing));
  setText($("#object-facts"), listed(facts(thing), thing.size && `${(100 * thing.size.metres).toFixed(0)} cm long`, thing.in_view && "in view"));
  showViews(thing);
  arrange($("#merged"), thing.merged, ({ id }) => id, makeMerged);
  showHistory(thing);
  showNeighbours();
}

function makeMerged(old) {
  const text = `${old.name ? `“${old.name}” (id ${old.id})` : title(old)} was merged into it.`;
  return element("p", { className: "row heading" }, element("bdi", {}, text), button("Unmerge", () => unmerge([old]), "edits"));
}

function showHistory({ id, visits, pictured }) {
  setText($("#last-seen"), visits.length ? lastSeen(visits[0]) : "No visit has been recorded.");
  $("#clear-history").hidden = !visits.length;
  $("#last-picture").hidden = !pictured;
  const picture = pictured && `last-seen/${id}.jpg?${new URLSearchParams({ at: pictured.at, end: pictured.end })}`;
  if (picture && $("#last-picture").getAttribute("src") !== picture) $("#last-picture").src = picture;
  showVisits($("#timeline"), visits, timeline);
  showVisits($("#visits"), visits.slice(0, LISTED_VISITS), tableRows);
}

function neighbour(step) {
  const index = neighbours.indexOf(Number(state.place.id));
  return index < 0 ? undefined : neighbours[index + step];
}

function showNeighbours() {
  $("#previous").disabled = !neighbour(-1);
  $("#next").disabled = !neighbour(1);
}

const turn = (step) => () => neighbour(step) && go("object", { id: neighbour(step) }, { replace: true });

async function forgetIt() {
  const [{ id }, next] = [thing, neighbour(1)];
  isForgetting = true;
  const forgotten = await forget([thing]).finally(() => (isForgetting = false));
  if (!forgotten) return;
  neighbours = neighbours.filter((other) => other !== id);
  go(next ? "object" : "library", next ? { id: next } : spot.query, { replace: true });
}

async function clearHistory() {
  const owner = thing;
  const body = [note("The picture of where it was last seen goes too. This cannot be undone.")];
  if (await ask(`Erase the visits of ${title(owner)}?`, { body, answers: [["Erase", true, "danger"]], about: [owner] })) {
    await edit("clear-history", { object: seen(owner) });
  }
}

async function search() {
  await control({ do: "find", id: thing.id });
  go("live");
}

let wasOpen = false;
on(["place"], async () => {
  const isArriving = state.place.page === "object" && !wasOpen;
  wasOpen = state.place.page === "object";
  $("#object").classList.toggle("loading", state.place.id !== String(thing?.id));
  if (!isArriving) return;
  const page = await fetchObjects(spot.limit + BEYOND).catch(() => null);
  neighbours = page?.objects.map(({ id }) => id) ?? [];
  showNeighbours();
});
keepFresh("object", load, show);

const press = (selector) => () => $(selector).checkVisibility({ visibilityProperty: true }) && $(selector).click();
handle($("#previous"), "click", turn(-1));
handle($("#next"), "click", turn(1));
handle($("#object-merge"), "click", () => mergeWithAnother(thing));
handle($("#object-forget"), "click", forgetIt);
handle($("#object-find"), "click", search);
handle($("#clear-history"), "click", clearHistory);
shortcuts("object", {
  ArrowLeft: turn(-1),
  ArrowRight: turn(1),
  Escape: () => go("library", spot.query),
  n: () => $("#object-name").select(),
  m: press("#object-merge"),
  Delete: press("#object-forget"),
});

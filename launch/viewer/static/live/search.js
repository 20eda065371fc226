// "Search for it": says whether the object has been found, and ends when the object does.

import { setAlert } from "../alerts.js";
import { control, lookUp } from "../api.js";
import { toast } from "../dom.js";
import { isOver, on, state } from "../state.js";
import { ago, title } from "../words.js";

const PERIOD_MS = 1000;

let search = { key: null }; // with the object as last fetched, and when it was last in view

const stop = () => control({ do: "find", id: null });

async function refresh() {
  const key = isOver() ? null : (state.status?.find ?? null);
  if (key !== search.key) search = { key };
  const asked = search;
  if (key === null) return setAlert("search", null);
  const thing = await lookUp(search.thing?.id ?? key);
  if (asked !== search) return;
  if (!thing) {
    toast(`${search.thing ? title(search.thing) : "That object"} has been forgotten, so the search has ended.`, { tone: "warn" });
    return stop();
  }
  if (key === search.thing?.name && key !== thing.name) return control({ do: "find", id: thing.id }); // renamed
  search.thing = thing;
  if (thing.in_view) search.foundAt = Date.now() / 1000;
  const lately = search.foundAt ? ` It was in view ${ago(search.foundAt)}.` : "";
  const text = thing.in_view ? `Found ${title(thing)}: it is in view.` : `Searching for ${title(thing)}…${lately}`;
  setAlert("search", text, { tone: thing.in_view ? "good" : "plain", verb: "Stop", action: stop });
}

const tryRefresh = () => refresh().catch(() => {}); // an alert tells of a lost connection

on(["status"], () => (state.status.find ?? null) !== search.key && tryRefresh());
on(["edits"], tryRefresh);
setInterval(() => document.hidden || tryRefresh(), PERIOD_MS);

// Every object's visits.

import { get } from "../api.js";
import { $, handle } from "../dom.js";
import { keepFresh } from "../places.js";
import { showVisits, tableRows } from "./visits.js";

const BATCH = 100;

let limit = BATCH;

const refresh = keepFresh("history", () => get("history", { limit }), (visits) => {
  showVisits($("#all-visits"), visits, () => tableRows(visits, { named: true }));
  $("#no-visits").hidden = !($("#all-visits").hidden = !visits.length);
  $("#more-visits").hidden = visits.length < limit;
});

handle($("#more-visits"), "click", () => {
  limit += BATCH;
  refresh();
});

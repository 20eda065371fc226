// Visits as a sentence, a timeline and a table.

import { element } from "../dom.js";
import { addressOf } from "../places.js";
import { ago, clock, day, distance, duration, listed, moment, title } from "../words.js";

const MOST_ROWS = 7;
const DAY = 86400;
const STEPS = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600]; // seconds between an axis's marks

const fileOf = ({ source }) => source?.split("/").findLast(Boolean) ?? "an unnamed source";
const where = (visit) => visit.camera ?? fileOf(visit);
const began = (visit) => visit.at - (visit.end - visit.start);
const when = (visit) => (visit.at === null ? `${clock(visit.start)} into it` : moment(began(visit)));

export function lastSeen(visit) {
  const place = visit.camera ? `by the camera “${visit.camera}”` : `in ${fileOf(visit)}`;
  const time = visit.at === null ? `${clock(visit.end)} into a recording with no date,` : ago(visit.at);
  return `Last seen ${time} ${[place, distance(visit.position)].filter(Boolean).join(", ")}.`;
}

/** A dated visit lies in its day, cut at midnight. */
function* onDays(visit) {
  for (let end = visit.at, count = 0; count < MOST_ROWS; count++) {
    const midnight = new Date(end * 1000 - 1).setHours(0, 0, 0, 0) / 1000;
    yield { visit, row: day(midnight), from: Math.max(began(visit) - midnight, 0), to: Math.min(end - midnight, DAY) };
    if (began(visit) >= midnight) return;
    end = midnight;
  }
}

function timeOfDay(seconds, step) {
  return seconds === DAY ? "24:00" : new Date(seconds * 1000).toISOString().slice(11, step < 60 ? 19 : 16);
}

function chart(spans, label) {
  if (!spans.length) return [];
  const rows = [...Map.groupBy(spans, ({ row }) => row)].slice(0, MOST_ROWS);
  const shown = rows.flatMap(([, each]) => each);
  const [first, last] = [Math.min(...shown.map(({ from }) => from)), Math.max(...shown.map(({ to }) => to))];
  const step = STEPS.find((each) => last - first <= 3 * each) ?? Math.max(STEPS.at(-1), Math.ceil((last - first) / DAY) * STEPS.at(-1));
  const start = Math.floor(first / step) * step;
  const steps = Math.max(Math.ceil((last - start) / step), 1);
  const share = (seconds) => `${(100 * seconds) / (steps * step)}%`;
  function mark({ visit, from, to }) {
    const node = element("i", { title: listed(when(visit), duration(visit.end - visit.start), where(visit)) });
    Object.assign(node.style, { left: share(from - start), width: share(to - from) });
    return node;
  }
  const marks = Array.from({ length: steps + 1 }, (_, index) => element("small", {}, label(start + index * step, step)));
  const lines = rows.flatMap(([row, each]) => [element("bdi", {}, row), element("div", { className: "track" }, ...each.map(mark))]);
  return [element("div", { className: "chart" }, ...lines, element("span"), element("div", { className: "axis" }, ...marks))];
}

/** A row for each day, and one for each recording that has no date. */
export function timeline(visits) {
  const { dated = [], undated = [] } = Object.groupBy(visits, ({ at }) => (at === null ? "undated" : "dated"));
  const inFiles = undated.map((visit) => ({ visit, row: fileOf(visit), from: visit.start, to: visit.end }));
  return [...chart(dated.flatMap((visit) => [...onDays(visit)]), timeOfDay), ...chart(inFiles, clock)];
}

export function tableRows(visits, { named = false } = {}) {
  const columns = {
    ...(named && { Object: (visit) => element("a", { href: addressOf("object", { id: visit.id }) }, title(visit)) }),
    When: when,
    For: (visit) => duration(visit.end - visit.start),
    Where: (visit) => listed(visit.camera, (!visit.camera || visit.at === null) && fileOf(visit), distance(visit.position)),
  };
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, element("bdi", {}, cell))));
  if (!visits.length) return [];
  return [row("th", Object.keys(columns)), ...visits.map((visit) => row("td", Object.values(columns).map((cell) => cell(visit))))];
}

/** Fill a node anew only when its visits have changed, so that focus and tooltips stay. */
export function showVisits(node, visits, make) {
  const content = JSON.stringify(visits);
  if (node.content !== content) node.replaceChildren(...make(visits));
  node.content = content;
}

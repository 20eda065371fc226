// The objects, newest first. Only one page of them is ever fetched or in the document.

import { get, sleep, viewUrl } from "./api.js";
import { pick } from "./detail.js";
import { $, ago, element, handle, setText, title } from "./dom.js";
import { inView, on, state } from "./state.js";

const PAGE = 24;
const PERIOD_MS = 1000;

let cards = new Map(); // by id; kept between refreshes, so that no picture loads twice
let skip = 0;
let latest = 0;

function makeCard(id) {
  const parts = [element("img", { alt: "", loading: "lazy" }), element("bdi"), element("small")];
  const card = element("button", { className: "card" }, ...parts);
  card.dataset.id = id;
  handle(card, "click", () => pick(card.thing));
  return card;
}

function showCards() {
  const present = new Set(inView().map(({ id }) => id));
  for (const [id, card] of cards) {
    const [image, name, seen] = card.children;
    const cover = viewUrl(card.thing.cover);
    if (image.getAttribute("src") !== cover) image.src = cover;
    if (present.has(id)) card.seenAt = Date.now() / 1000; // the database hears of it a little later
    setText(name, title(card.thing));
    setText(seen, present.has(id) ? "in view" : ago(Math.max(card.seenAt ?? 0, card.thing.last_seen) || null));
    card.classList.toggle("in-view", present.has(id));
    card.ariaPressed = id === state.selected?.id;
  }
}

function showPage({ total, objects }, containing) {
  const before = [...cards.keys()].join();
  const cardOf = (thing) => Object.assign(cards.get(thing.id) ?? makeCard(thing.id), { thing });
  cards = new Map(objects.map((thing) => [thing.id, cardOf(thing)]));
  if ([...cards.keys()].join() !== before) $("#cards").replaceChildren(...cards.values());
  showCards();
  setText($("#count"), total.toLocaleString());
  $("#empty").hidden = total > 0;
  setText($("#empty"), containing ? "No object fits." : "Nothing yet. Show the camera something with print or a pattern on it.");
  $("#pager").hidden = total <= PAGE;
  $("#newer").disabled = skip === 0;
  $("#older").disabled = skip + PAGE >= total;
  setText($("#range"), `${skip + 1}–${skip + objects.length}`);
}

async function refresh() {
  const turn = ++latest;
  const containing = $("#filter").value.trim();
  const page = await get("objects", { containing, skip, limit: PAGE });
  if (turn !== latest) return;
  if (skip > 0 && skip >= page.total) return turnTo(0);
  showPage(page, containing);
}

function turnTo(first) {
  skip = Math.max(first, 0);
  return refresh();
}

async function keepFresh() {
  while (!state.status?.ending) {
    if (!document.hidden) await refresh().catch(() => {}); // the curtain tells of a lost connection
    await sleep(PERIOD_MS);
  }
}

handle($("#filter"), "input", () => turnTo(0));
handle($("#newer"), "click", () => turnTo(skip - PAGE));
handle($("#older"), "click", () => turnTo(skip + PAGE));
on(["status", "selected"], showCards);
on(["edits"], refresh);
keepFresh();

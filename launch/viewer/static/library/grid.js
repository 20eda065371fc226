// The library's cards: filtered, ordered, and loaded as the user scrolls.

import { get, viewUrl } from "../api.js";
import { $, arrange, element, handle, setText } from "../dom.js";
import { addressOf, go, keepFresh } from "../places.js";
import { on, state } from "../state.js";
import { counted, listed, presence, title } from "../words.js";

const BATCH = 60;

const grid = $("#cards");

/** Where the user is in the library. It outlasts a reload, and a visit to another page. */
export const spot = { query: {}, limit: BATCH, scroll: 0, cursor: null, ...JSON.parse(sessionStorage.getItem("library")) };
export let total = 0;
let isRestored = false;

export const cards = () => [...grid.children];
export const fetchObjects = (limit) => get("objects", { containing: spot.query.q ?? "", show: category(), order: order(), limit });
const category = () => (document.querySelector(`#categories [value="${CSS.escape(spot.query.show ?? "")}"]`) ? spot.query.show : "all");
const order = () => ([...$("#order").options].some(({ value }) => value === spot.query.order) ? spot.query.order : "newest");

function makeCard({ id }) {
  const picture = element("a", { href: addressOf("object", { id }), tabIndex: -1 }, element("img", { alt: "", loading: "lazy" }));
  const tick = element("input", { type: "checkbox", className: "tick edits", tabIndex: -1, ariaLabel: "Select" });
  const name = element("button", { className: "name", tabIndex: -1, title: "Rename" }, element("bdi"));
  const card = element("div", { className: "card", role: "listitem", tabIndex: -1 }, picture, tick, name, element("small"));
  card.dataset.id = id;
  return card;
}

function showCard(card, thing) {
  const image = card.querySelector("img");
  if (image.getAttribute("src") !== viewUrl(thing.cover)) image.src = viewUrl(thing.cover);
  card.ariaLabel = title(thing);
  setText(card.querySelector("bdi"), title(thing));
  setText(card.querySelector("small"), listed(presence(thing), counted(thing.views, "view")));
  card.classList.toggle("in-view", thing.in_view);
  card.classList.toggle("unnamed", thing.name === null);
}

/** Keep the cards and their order as they are while a name is being typed. */
function steadied(things) {
  const naming = grid.querySelector(".naming");
  if (!naming) return things;
  const fresh = new Map(things.map((thing) => [thing.id, thing]));
  return cards().flatMap((card) => fresh.get(card.item.id) ?? (card === naming ? card.item : []));
}

function show(page) {
  total = page.total;
  const [before, hadFocus] = [cards().indexOf(cursor()), grid.contains(document.activeElement)];
  arrange(grid, steadied(page.objects), ({ id }) => id, makeCard, showCard);
  const card = cursor() ?? cards()[Math.max(Math.min(before, grid.children.length - 1), 0)];
  if (card) point(card, { focus: (hadFocus || (!isRestored && before < 0 && card === cursor())) && document.activeElement === document.body });
  for (const choice of $("#categories").children) setText(choice.lastChild, page.counts[choice.value].toLocaleString());
  $("#more").hidden = spot.limit >= total;
  $("#empty").hidden = total > 0;
  const isFiltered = spot.query.q || category() !== "all";
  setText($("#empty"), isFiltered ? "No object fits." : "No objects yet. A run learns them, and “foveate teach” adds them from photos.");
  if (!isRestored) scrollTo(0, spot.scroll);
  isRestored = true;
  grid.dispatchEvent(new Event("shown"));
  ending.disconnect(); // so that it reports again if the end is still near
  ending.observe($("#more"));
}

export const cursor = () => grid.querySelector(`[data-id="${spot.cursor}"]`);

/** Make a card the one that the keyboard acts on. */
export function point(card, { focus = false } = {}) {
  for (const other of grid.querySelectorAll("[tabindex='0']")) other.tabIndex = -1;
  card.tabIndex = 0;
  spot.cursor = card.item.id;
  if (focus) card.focus({ preventScroll: true });
}

export function load(limit) {
  spot.limit = Math.max(limit, spot.limit);
  return refresh();
}

function choose(changes, options) {
  go("library", { ...spot.query, ...changes }, options);
}

function showQuery() {
  const { page, ...query } = state.place;
  if (page !== "library") return (isRestored = false);
  if (addressOf(page, query) !== addressOf(page, spot.query)) {
    Object.assign(spot, { query, limit: BATCH, scroll: 0, cursor: null });
    isRestored = false;
  }
  if ($("#filter").value !== (query.q ?? "")) $("#filter").value = query.q ?? "";
  $("#order").value = order();
  for (const choice of $("#categories").children) choice.ariaPressed = choice.value === category();
}

on(["place"], showQuery);
on(["place"], () => ($("#back").href = $("nav [data-pages~=library]").href = addressOf("library", spot.query)));
const refresh = keepFresh("library", () => fetchObjects(spot.limit), show);
const ending = new IntersectionObserver(([end]) => end.isIntersecting && load(spot.limit + BATCH), { rootMargin: "800px" });

handle($("#filter"), "input", ({ target }) => choose({ q: target.value }, { replace: true }));
handle($("#order"), "change", ({ target }) => choose({ order: target.value }));
for (const choice of $("#categories").children) handle(choice, "click", () => choose({ show: choice.value }));
addEventListener("scroll", () => isRestored && state.place.page === "library" && (spot.scroll = scrollY));
addEventListener("pagehide", () => sessionStorage.setItem("library", JSON.stringify(spot)));

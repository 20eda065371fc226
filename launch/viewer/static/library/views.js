// An object's views, large and with their masks: forgetting some, or splitting them off.

import { edit, get, viewUrl } from "../api.js";
import { $, arrange, element, handle, setText, toast } from "../dom.js";
import { go } from "../places.js";
import { ask, note, portraits } from "../questions.js";
import { counted, listed, title } from "../words.js";

let thing = null;

const selected = () => [...$("#views").children].filter((tile) => tile.querySelector(".tick").checked).map(({ item }) => item);

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** An outline's points are the middles of pixels, so the picture starts at -0.5. */
async function addMask(tile, view) {
  const { outline, keypoints, taught } = await get(`views/${view}.json`);
  const { naturalWidth: width, naturalHeight: height } = tile.querySelector("img");
  const edge = `M${outline.join(" ")}Z`;
  const around = shape("path", { class: "around", d: `M-.5 -.5h${width}v${height}h${-width}Z${edge}` });
  tile.querySelector("img").after(shape("svg", { viewBox: `-.5 -.5 ${width} ${height}` }, around, shape("path", { class: "edge", d: edge })));
  setText(tile.querySelector("small"), listed(`View ${view}`, taught ? "taught" : "learned", counted(keypoints, "keypoint")));
}

function makeTile(view) {
  const image = element("img", { src: viewUrl(view), alt: `View ${view}`, loading: "lazy" });
  const tick = element("input", { type: "checkbox", className: "tick edits", ariaLabel: `Select view ${view}` });
  const tile = element("label", { className: "view" }, element("span", {}, image), tick, element("small", {}, `View ${view}`));
  image.addEventListener("load", () => addMask(tile, view).catch(() => {})); // it may be gone by now
  return tile;
}

export function showViews(fresh) {
  thing = fresh;
  arrange($("#views"), thing.view_ids, (view) => view, makeTile);
  for (const tick of $("#views").querySelectorAll(".tick")) tick.disabled = thing.views < 2 || document.body.matches(".read-only");
  $("#views-hint").hidden = thing.views < 2;
  showSelection();
}

function showSelection() {
  const count = selected().length;
  const isAll = count === thing.view_ids.length;
  $("#view-selection").hidden = !count;
  $("#split").disabled = $("#forget-views").disabled = isAll;
  setText($("#views-count"), isAll ? "One view must stay" : counted(count, "view"));
}

function selectNone() {
  for (const tick of $("#views").querySelectorAll(".tick")) tick.checked = false;
  showSelection();
}

/** Resolves to the server's answer, or to null if the user cancelled. */
async function change(path, question, consequence, answer) {
  const [owner, views] = [thing, selected()];
  const picture = (view) => element("figure", { className: "portrait" }, element("img", { src: viewUrl(view), alt: `View ${view}` }));
  const agreed = await ask(question, { body: [portraits(views, picture), note(consequence)], answers: [answer], about: [owner] });
  return agreed && edit(path, { id: owner.id, views });
}

async function split() {
  const question = `Split ${counted(selected().length, "view")} off ${title(thing)}?`;
  const made = await change("split", question, "This makes a new object, which no run merges with the old one.", ["Split off", true, "primary"]);
  if (!made) return;
  selectNone();
  go("object", { id: made.id });
  toast(`Split off as ${title(made)}.`);
}

async function forgetViews() {
  const views = counted(selected().length, "view");
  if (await change("forget-views", `Forget ${views} of ${title(thing)}?`, "This cannot be undone.", ["Forget", true, "danger"])) {
    toast(`Forgot ${views}.`);
  }
}

handle($("#views"), "change", showSelection);
handle($("#views-none"), "click", selectNone);
handle($("#split"), "click", split);
handle($("#forget-views"), "click", forgetViews);
handle($("#show-masks"), "change", ({ target }) => $("#views").classList.toggle("bare", !target.checked));

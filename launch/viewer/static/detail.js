// One object: its views, and naming, merging, forgetting and searching for it.

import { control, edit, get, viewUrl } from "./api.js";
import { $, ago, confirmed, counted, element, handle, setText, title, toast } from "./dom.js";
import { relabel } from "./labels.js";
import { on, state, update } from "./state.js";

const PERIOD_MS = 2000;

let thing = null;

/** Sent with an edit, which is refused if the object is no longer what the user saw. */
const seen = ({ name, aliases }) => ({ name, aliases });
const isUntouched = () => $("#name").value.trim() === (thing.name ?? "");

/** The user has clicked an object, in the picture or the gallery. */
export async function pick({ id, track }) {
  const { merging } = state;
  if (merging && merging.id !== id) return merge(merging, await get("object", { key: id }));
  update({ selected: { id, track }, merging: null });
}

function show(fresh) {
  const isAnother = fresh.id !== thing?.id;
  if (isAnother || (fresh.name !== thing.name && (isUntouched() || document.activeElement !== $("#name")))) {
    $("#name").value = fresh.name ?? "";
  }
  if (fresh.view_ids.join() !== thing?.view_ids.join()) {
    const image = (view) => element("img", { src: viewUrl(view), alt: `View ${view}`, loading: "lazy" });
    $("#views").replaceChildren(...fresh.view_ids.map(image));
  }
  thing = fresh;
  setText($("#detail-title"), title(thing));
  const origin = `${thing.taught ? "taught" : "learned"} ${ago(thing.learned_at)}`;
  setText($("#detail-facts"), `Id ${thing.id} · ${counted(thing.views, "view")} · ${origin}`);
  $("#detail").hidden = false;
  if (isAnother) {
    $("#detail").scrollIntoView({ block: "nearest", behavior: "smooth" });
    if (thing.name === null && matchMedia("(pointer: fine)").matches) $("#name").focus({ preventScroll: true });
  }
}

async function refresh() {
  const { selected } = state;
  if (!selected) {
    thing = null;
    $("#detail").hidden = true;
    return;
  }
  const fresh = await get("object", { key: selected.id }).catch((error) => error);
  if (selected !== state.selected) return;
  if (fresh.status === 400) return update({ selected: null }); // it has been forgotten
  if (fresh instanceof Error) return;
  show(fresh);
  if (fresh.id !== selected.id) update({ selected: { id: fresh.id } }); // it has been merged
}

async function rename() {
  if (isUntouched()) return $("#name").blur();
  const named = thing;
  try {
    const renamed = await edit("rename", { id: named.id, seen: seen(named), name: $("#name").value.trim() || null });
    if (thing?.id === renamed.id) show({ ...thing, name: renamed.name });
    relabel(named.id, renamed);
    $("#name").blur();
  } catch (error) {
    if (!error.holder) throw error;
    await merge(named, await get("object", { key: error.holder }), "That name is taken. ");
  }
}

async function merge(old, heir, preface = "") {
  update({ merging: null });
  const question = `${preface}Merge ${title(old)} into ${title(heir)}?`;
  const names = old.name && heir.name ? ` The name "${old.name}" goes, and "${heir.name}" stays.` : "";
  const consequence = `They become one object with the views of both.${names} This cannot be undone.`;
  if (!(await confirmed(question, consequence, "Merge"))) return;
  relabel(old.id, await edit("merge", { id: old.id, seen: seen(old), into: heir.id, into_seen: seen(heir) }));
  update({ selected: { id: heir.id } });
}

async function forget() {
  const doomed = thing;
  if (!(await confirmed(`Forget ${title(doomed)}?`, "Its pictures are erased. This cannot be undone.", "Forget"))) return;
  await edit("forget", { id: doomed.id, seen: seen(doomed) });
  relabel(doomed.id, null);
  toast(`Forgot ${title(doomed)}.`);
}

function showMerging() {
  $("#merging").hidden = !state.merging;
  if (!state.merging) return;
  setText($("#merging bdi"), `Pick the object that ${title(state.merging)} is the same as.`);
  $("#merging").scrollIntoView({ block: "center", behavior: "smooth" });
}

handle($("#rename"), "submit", rename);
handle($("#forget"), "click", forget);
handle($("#merge"), "click", () => update({ merging: thing }));
handle($("#merging button"), "click", () => update({ merging: null }));
handle($("#find"), "click", () => control({ do: "find", id: thing.id }));
handle($("#detail-close"), "click", () => update({ selected: null, merging: null }));
on(["selected", "edits"], refresh);
on(["merging"], showMerging);
setInterval(() => document.hidden || state.status?.ending || refresh(), PERIOD_MS);

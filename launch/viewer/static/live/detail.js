// The object that was clicked: naming, correcting and searching for it.

import { forget, mergeWithAnother, nameForm } from "../actions.js";
import { control, edit, lookUp, page, viewUrl } from "../api.js";
import { $, handle, setText, shortcuts, toast } from "../dom.js";
import { addressOf, keepFresh } from "../places.js";
import { inView, on, state, update } from "../state.js";
import { facts, title } from "../words.js";
import { dropTrack, relabel } from "./corrections.js";

const showName = nameForm($("#rename"));
let thing = null;

/** The selected object's outline in this frame: the copy that was clicked, if that is still there. */
export function selectedSighting() {
  const copies = inView().filter(({ id }) => id === state.selected?.id);
  return copies.find(({ track }) => track === state.selected.track) ?? copies[0];
}

function show(fresh) {
  const { selected } = state;
  if (!fresh) delete $("#detail").dataset.id;
  thing = fresh;
  $("#detail").hidden = !thing;
  if (!selected) return;
  if (thing?.id !== selected.id) {
    relabel(selected.id, thing); // it has been merged or forgotten
    return update({ selected: thing && { ...selected, id: thing.id } });
  }
  render($("#detail").dataset.id !== String(thing.id));
}

function render(isAnother) {
  $("#detail").dataset.id = thing.id;
  showName(thing);
  setText($("#detail-title"), title(thing));
  setText($("#detail-facts"), facts(thing));
  setText($("#reject"), `This is not ${title(thing)}`);
  $("#detail-open").href = addressOf("object", { id: thing.id });
  if ($("#detail-cover").getAttribute("src") !== viewUrl(thing.cover)) $("#detail-cover").src = viewUrl(thing.cover);
  if (!isAnother) return;
  $("#detail").scrollIntoView({ block: "nearest" });
  if (thing.name === null && matchMedia("(pointer: fine)").matches) $("#name").focus({ preventScroll: true });
}

/** "This is not X", for an outline on the frame that is shown. Resolves to a function that undoes it. */
export async function reject({ id, track }) {
  const restore = dropTrack(track);
  try {
    const { refusal } = await edit("reject", { page, serial: state.frame.serial, track, id });
    return () => edit("clear-refusals", { ids: [refusal] }).then(restore);
  } catch (error) {
    restore();
    throw error;
  }
}

async function rejectSelected() {
  const [name, seen] = [title(thing), selectedSighting()];
  toast(`Noting that this is not ${name}…`, { tone: "warn" });
  update({ selected: null });
  toast(`That will not be taken for ${name} again.`, { undo: await reject(seen) });
}

const refresh = keepFresh("live", () => state.selected && lookUp(state.selected.id), show);
const close = () => update({ selected: null });

handle($("#forget"), "click", () => forget([thing]));
handle($("#merge"), "click", () => mergeWithAnother(thing));
handle($("#reject"), "click", rejectSelected);
handle($("#find"), "click", () => control({ do: "find", id: thing.id }));
handle($("#detail-close"), "click", close);
shortcuts("live", { Escape: close });
on(["selected"], refresh);
on(["frame", "selected", "status"], () => ($("#reject").disabled = !selectedSighting()?.track));

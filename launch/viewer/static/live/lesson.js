// Teaching a dragged box: show its cut-out, settle what it is, and only then store it.

import { edit, lookUp, page, post, seen } from "../api.js";
import { $, element, handle, setText, toast } from "../dom.js";
import { ask, note, portraits } from "../questions.js";
import { state, update } from "../state.js";
import { title } from "../words.js";
import { addOutline, dropTrack, relabel } from "./corrections.js";
import { coinciding, drawCutOut } from "./cutout.js";
import { reject } from "./detail.js";
import { boxArea, boxOf, corners } from "./pen.js";

let lesson = null; // the current one; async steps check after each await that it was not replaced

export function endLesson() {
  lesson = null;
  $("#teach").hidden = true;
  $("#teach").reset();
  showBusy(false);
  update({ box: null, cut: null });
}

function showBusy(busy) {
  $("#teach-name").readOnly = $("#teach .primary").disabled = busy;
  setText($("#teach .primary"), busy ? "Teaching…" : "Teach");
}

export async function beginLesson() {
  const own = (lesson = { frame: state.frame });
  update({ selected: null });
  drawCutOut(own.frame, corners(state.box));
  setText($("#cut-caption"), "Cutting it out…");
  $("#teach-same").replaceChildren();
  $("#teach").hidden = false;
  $("#teach-name").focus();
  try {
    await (own.ready = cut(own));
  } catch (error) {
    if (own !== lesson) return;
    endLesson();
    throw error;
  }
}

async function cut(own) {
  const { lesson: key, outline } = await post("cut", { page, serial: own.frame.serial, box: state.box });
  const sightings = coinciding(own.frame.result.objects, outline);
  const known = await Promise.all(sightings.map(async (sighting) => ({ sighting, thing: await lookUp(sighting.id) })));
  if (own !== lesson) return;
  Object.assign(own, { key, outline, known: known.filter(({ thing }) => thing) });
  update({ cut: outline });
  drawCutOut(own.frame, outline);
  setText($("#cut-caption"), "This is what will be stored. Drag again if it is wrong.");
  for (const each of own.known) {
    each.tick = element("input", { type: "checkbox", checked: true });
    const label = element("label", { className: "check" }, each.tick, element("bdi", {}, `It is ${title(each.thing)}`));
    $("#teach-same").append(label);
  }
  $("#teach").scrollIntoView({ block: "nearest" });
}

/** The known objects that are this thing, and those that it was mistaken for; null if the user cancelled. */
async function settleIdentity(own, name) {
  const [same, mistaken] = [[], []];
  for (const each of own.known.filter(({ tick }) => tick.checked)) {
    const { thing } = each;
    const answer = thing.name === null || thing.name === name ? "same" : await ask(`This is “${thing.name}” already. Rename it?`, {
      body: [portraits([thing]), note(`Rename it to “${name}”, or, if it was mistaken for “${thing.name}”, teach it as another thing.`)],
      answers: [["It is another thing", "other"], ["Rename", "same", "primary"]],
      about: [thing],
    });
    if (!answer) return null;
    (answer === "same" ? same : mistaken).push(each);
  }
  return { same, mistaken };
}

async function store(own, naming) {
  try {
    return await edit("teach", naming);
  } catch (error) {
    const holder = error.holder && own === lesson && (await lookUp(error.holder));
    if (!holder) throw error;
    const apart = holder.name === naming.name ? [] : [["Keep both", { anyway: true }]];
    const joined = { name: holder.name, same: [...naming.same, seen(holder)] };
    const answer = await ask(`There is a “${holder.name}” already. Is this the same thing?`, {
      body: [portraits([...own.same, holder])],
      answers: [...apart, [own.same.length ? "Merge" : "Add it as a view", joined, "primary"]],
      about: [holder],
    });
    return answer && store(own, { ...naming, ...answer });
  }
}

async function teach(own) {
  const name = $("#teach-name").value.trim().normalize();
  await own.ready.catch(() => {}); // `beginLesson` reports that
  const identity = own === lesson && (await settleIdentity(own, name));
  if (!identity) return;
  own.same = identity.same.map(({ thing }) => thing);
  const same = own.same.map(seen);
  const taught = await store(own, { lesson: own.key, name, same });
  if (!taught) return;
  const undoings = [() => edit("unteach", { lesson: own.key })];
  const undo = () => Promise.all(undoings.map((undoing) => undoing()));
  for (const { sighting } of identity.mistaken) {
    if (own === lesson && sighting.track) undoings.push(await reject(sighting));
  }
  if (own !== lesson) return undo(); // cancelled while the request was under way
  undoings.push(...same.map(({ id }) => relabel(id, taught)));
  const parts = identity.same.map(({ sighting }) => sighting).sort((one, other) => boxArea(other) - boxArea(one)).slice(1);
  undoings.push(...parts.map(({ track }) => dropTrack(track)));
  if (!same.length) {
    const { outline } = own;
    undoings.push(addOutline(own.frame.serial, { id: taught.id, name: taught.name, outline, box: boxOf(outline) }));
  }
  endLesson();
  update({ selected: { id: taught.id } });
  toast(`Taught ${taught.name}.`, { undo });
}

handle($("#teach"), "submit", async () => {
  const own = lesson;
  showBusy(true);
  try {
    await teach(own);
  } finally {
    if (own === lesson) showBusy(false);
  }
});

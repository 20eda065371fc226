// Naming, merging and forgetting, with their questions. Every page does these the same way.

import { edit, lookUp, seen } from "./api.js";
import { element, handle, toast } from "./dom.js";
import { relabel } from "./live/corrections.js";
import { ask, note, pickPartner, portrait, portraits } from "./questions.js";
import { several, title } from "./words.js";

/** Each of these resolves to the object as it is afterwards, or to null if the user cancelled. */
export async function rename(thing, name, anyway = false) {
  try {
    const renamed = await edit("rename", { object: seen(thing), name, anyway });
    relabel(thing.id, renamed);
    return renamed;
  } catch (error) {
    const holder = error.holder && (await lookUp(error.holder));
    if (!holder) throw error;
    const apart = holder.name === name.normalize() ? [] : [["Keep both", "both"]];
    const answer = await ask(`There is a “${holder.name}” already. Is this the same thing?`, {
      body: [portraits([thing, holder]), note(outcome([thing], holder))],
      answers: [...apart, ["Merge", "merge", "primary"]],
      about: [thing, holder],
    });
    return answer && (answer === "both" ? rename(thing, name, true) : mergeNow([thing], holder));
  }
}

export function outcome(others, heir) {
  const lost = others.filter(({ name }) => name).map(({ name }) => `“${name}”`);
  const kept = heir.name ? `“${heir.name}”` : (lost.shift() ?? title(heir));
  const names = lost.length === 1 ? ` The name ${lost[0]} goes.` : lost.length ? ` ${lost.length} other names go.` : "";
  return `Merging leaves ${kept} with all the views.${names} It can be undone.`;
}

/** The first of them stays, unless the user says otherwise. */
export async function merge(things) {
  let heir = things[0];
  const others = () => things.filter((thing) => thing !== heir);
  const consequence = note(outcome(others(), heir));
  function choice(thing) {
    const radio = element("input", { type: "radio", name: "heir", checked: thing === heir, ariaLabel: `Keep ${title(thing)}` });
    handle(radio, "change", () => {
      heir = thing;
      consequence.textContent = outcome(others(), heir);
    });
    return element("label", { className: "heir" }, portrait(thing), element("span", {}, radio, "Keep id"));
  }
  const question = things.length === 2 ? `Merge ${things.map(title).join(" and ")}?` : `Merge ${several(things)}?`;
  const body = [portraits(things, choice), consequence];
  return (await ask(question, { body, answers: [["Merge", true, "primary"]], about: things })) && mergeNow(others(), heir);
}

export const namedFirst = (things) => things.toSorted((one, other) => !one.name - !other.name || one.id - other.id);

export async function mergeWithAnother(thing) {
  const partner = await pickPartner(thing);
  return partner && merge(thing.name && !partner.name ? [thing, partner] : [partner, thing]);
}

export async function mergeNow(others, heir) {
  const merged = await edit("merge", { objects: others.map(seen), into: seen(heir) });
  const relabelled = others.map(({ id }) => relabel(id, merged));
  const undo = () => unmerge(others.toReversed()).then(() => relabelled.forEach((withdraw) => withdraw()));
  toast(`Merged ${several(others)} into ${title(heir)}.`, { undo });
  return merged;
}

export async function unmerge(things) {
  const { objects, notes } = await edit("unmerge", { ids: things.map(({ id }) => id) });
  toast([`Brought back ${several(objects)}.`, ...notes].join(" "), { tone: notes.length ? "warn" : "good" });
}

/** Resolves to whether they were forgotten. */
export async function forget(things) {
  const [its, it] = things.length === 1 ? ["Its", "it"] : ["Their", "them"];
  const never = element("input", { type: "checkbox" });
  const body = [
    portraits(things),
    note(`${its} pictures and visits are erased. This cannot be undone.`),
    element("label", { className: "check" }, never, `Never learn ${it} again`),
  ];
  if (!(await ask(`Forget ${several(things)}?`, { body, answers: [["Forget", true, "danger"]], about: things }))) return false;
  await edit("forget", { objects: things.map(seen), never_again: never.checked });
  for (const { id } of things) relabel(id, null);
  toast(`Forgot ${several(things)}${never.checked ? ", for good" : ""}.`);
  return true;
}

/** A form with one field for a name. Returns the function that shows an object in it. */
export function nameForm(form) {
  const field = form.querySelector("input");
  let thing = null;
  const typed = () => field.value.trim() || null;
  handle(form, "submit", async () => {
    if (typed() === thing.name || (await rename(thing, typed()))) field.blur();
  });
  handle(field, "keydown", (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    field.value = thing.name ?? "";
    field.blur();
  });
  return (fresh) => {
    const isTyping = fresh.id === thing?.id && typed() !== thing.name && document.activeElement === field;
    if (!isTyping && (fresh.id !== thing?.id || fresh.name !== thing.name)) field.value = fresh.name ?? "";
    thing = fresh;
  };
}

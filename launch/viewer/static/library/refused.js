// What foveate has been told never to learn, or not to take for an object.

import { edit, get } from "../api.js";
import { $, arrange, button, element, handle, setText } from "../dom.js";
import { keepFresh } from "../places.js";
import { ask, note } from "../questions.js";
import { counted, moment, title } from "../words.js";

let refusals = [];

function makeRow({ id }) {
  const text = element("span", {}, element("bdi"), element("small"));
  return element("div", { className: "row heading" }, text, button("Clear", () => edit("clear-refusals", { ids: [id] }), "edits"));
}

function showRow(row, { kind, object, name, made_at }) {
  const what = title({ id: object, name });
  setText(row.querySelector("bdi"), kind === "not" ? `Something that is not ${what}` : `${what}: never learned again`);
  setText(row.querySelector("small"), moment(made_at));
}

keepFresh("refused", () => get("refusals"), (fresh) => {
  refusals = fresh;
  arrange($("#refusals"), refusals, ({ id }) => id, makeRow, showRow);
  $("#refusals").hidden = $("#clear-refusals").hidden = !refusals.length;
  $("#no-refusals").hidden = refusals.length > 0;
});

handle($("#clear-refusals"), "click", async () => {
  const ids = refusals.map(({ id }) => id);
  const body = [note("These things may then be learned, or mistaken, again.")];
  if (await ask(`Clear ${counted(ids.length, "refusal")}?`, { body, answers: [["Clear", true, "danger"]] })) await edit("clear-refusals", { ids });
});

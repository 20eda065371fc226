// Likely duplicates, a pair at a time, to accept or dismiss with one key each.

import { mergeNow, namedFirst, outcome } from "../actions.js";
import { edit, get, seen } from "../api.js";
import { $, element, handle, setText, shortcuts, toast } from "../dom.js";
import { addressOf } from "../places.js";
import { portrait } from "../questions.js";
import { on, state } from "../state.js";
import { counted, title } from "../words.js";

const PATIENCE_MS = 3_600_000;

// The pair is never replaced behind the user's back: a key answers the pictures that were seen.
let pairs = [];
let skipped = new Set();
let isBusy = false;
let latest = 0;

const keyOf = ({ id, into }) => [id, into].sort().join();
const sidesOf = ({ objects: [one, into] }) => (one.name && into.name ? [into, one] : namedFirst([into, one]));

async function fetchPairs(keypoints) {
  setText($("#no-pairs"), keypoints ? "Comparing their print too…" : "Comparing…");
  return (await get("duplicates", { keypoints }, PATIENCE_MS)).filter((pair) => !skipped.has(keyOf(pair)));
}

/** Embeddings are compared at once. Keypoints take longer, so they wait until those pairs are answered. */
async function load() {
  const turn = ++latest;
  pairs = [];
  show();
  try {
    let found = await fetchPairs(false);
    if (!found.length && turn === latest) found = await fetchPairs(true);
    if (turn !== latest) return;
    pairs = found;
    show();
  } catch (error) {
    if (turn === latest) setText($("#no-pairs"), `The objects could not be compared. ${error.message}`);
  }
}

function show() {
  const [pair] = pairs;
  $("#no-pairs").hidden = !($("#pair").hidden = !pair);
  setText($("#pairs-left"), pair ? `${counted(pairs.length, "pair")} left` : "");
  setText($("#no-pairs"), skipped.size ? "No more, apart from those that you skipped." : "No likely duplicates.");
  if (!pair) return;
  const [heir, other] = sidesOf(pair);
  const side = (thing) =>
    element("a", { href: addressOf("object", { id: thing.id }) }, portrait({ ...thing, cover: thing.id === pair.id ? pair.view : pair.into_view }));
  $("#pair-sides").replaceChildren(side(heir), side(other));
  setText($("#pair-note"), outcome([other], heir));
}

/** `decide` resolves to the ids that have changed. Pairs with those are compared again at the end. */
function answer(decide) {
  return async () => {
    if (isBusy || !pairs.length) return;
    isBusy = true;
    try {
      const changed = await decide(pairs[0]);
      pairs = pairs.slice(1).filter(({ id, into }) => !changed.includes(id) && !changed.includes(into));
    } catch (error) {
      pairs = [];
      throw error;
    } finally {
      isBusy = false;
      if (pairs.length) show();
      else load();
    }
  };
}

const same = answer(async (pair) => {
  const [heir, other] = sidesOf(pair);
  await mergeNow([other], heir);
  return [heir.id, other.id];
});

const different = answer(async ({ objects }) => {
  await edit("part", { objects: objects.map(seen) });
  toast(`${objects.map(title).join(" and ")} stay apart.`);
  return [];
});

const skip = answer((pair) => {
  skipped.add(keyOf(pair));
  return [];
});

on(["place"], () => {
  skipped = new Set();
  if (state.place.page === "duplicates") load();
});
handle($("#same"), "click", same);
handle($("#different"), "click", different);
handle($("#skip"), "click", skip);
shortcuts("duplicates", { y: same, n: different, s: skip, ArrowRight: skip });

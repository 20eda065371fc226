// The run's figures, and a curtain over the picture whenever it is not what the camera sees now.

import { $, counted, element, setText } from "./dom.js";
import { isOver, on, state } from "./state.js";

const LONGEST_SILENCE = 2; // seconds without a result before the picture counts as stale
const TONES = { running: "good", starting: "warn", compiling: "warn" };

let shownAt = performance.now();

/** The tone and name of the run's condition, and an explanation if it must cover the picture. */
function condition({ status, gone, frame, box }) {
  if (status?.ending?.failed) return ["bad", "The pipeline failed", status.ending.reason];
  if (status?.ending) return ["warn", "The run has ended", "You can close this page."];
  if (gone || !status) return ["bad", "No connection", "The run has stopped, or cannot be reached."];
  if (status.finished) return ["warn", "The file has ended", "You can still name its objects. Close this page when you are done."];
  const { stages, trouble } = status.health;
  if (trouble) return ["bad", "Camera lost", trouble];
  if (status.paused) return ["warn", "Paused", frame ? null : "Step or play to see a picture."];
  if (stages.some((stage) => stage.state === "compiling")) {
    return ["warn", "Compiling", "Only the first run does this. It takes up to a minute."];
  }
  if (status.silence === null) return ["warn", "Starting", "Waiting for the first frame."];
  const down = stages.find((stage) => stage.state !== "running");
  if (status.silence > LONGEST_SILENCE) {
    const cause = down ? ` The ${down.name} stage is ${down.state}.` : "";
    return ["bad", "No new frames", `The last one came ${Math.round(status.silence)} s ago.${cause}`];
  }
  if (!frame || (!box && performance.now() - shownAt > 2000 * LONGEST_SILENCE)) {
    return ["warn", "Waiting", "The picture is on its way."];
  }
  return ["good", status.pausable ? "Replay" : "Live", null];
}

function showCondition() {
  const [tone, name, explanation] = condition(state);
  $("#state").className = `pill ${tone}`;
  setText($("#state"), name);
  Object.assign($("#curtain"), { className: tone, hidden: explanation === null });
  setText($("#curtain strong"), name);
  setText($("#curtain span"), explanation ?? "");
  $("#stage").classList.toggle("interrupted", explanation !== null);
  const over = state.gone || Boolean(state.status?.ending);
  document.body.classList.toggle("over", over);
  document.body.classList.toggle("finished", isOver());
  $("aside").inert = over;
  $("#watch .spread").inert = over || isOver();
  document.title = tone === "good" ? "foveate" : `${name} · foveate`;
}

function stageCard({ name, state: doing, rate, latency_ms, drops, restarts }) {
  const tone = state.gone || isOver() ? "" : (TONES[doing] ?? "bad");
  const work = doing === "running" ? `${rate.toFixed(0)}/s · ${latency_ms.toFixed(1)} ms` : doing;
  return element(
    "div",
    { className: tone },
    element("span", { className: "dot" }, name),
    element("small", {}, work),
    element("small", {}, `${counted(drops, "drop")} · ${counted(restarts, "restart")}`),
  );
}

function showFigures() {
  if (!state.status) return;
  const { health, frame, total } = state.status;
  const running = !state.gone && !isOver();
  setText($("#rate"), running ? health.rate.toFixed(0) : "–");
  setText($("#latency"), (running && health.latency_ms?.toFixed(0)) || "–");
  $("#latency").parentNode.hidden = !state.status.live;
  setText($("#dropped"), health.dropped.toLocaleString());
  $("#stages").replaceChildren(...health.stages.map(stageCard));
  const place = frame !== null && `frame ${frame}${total ? ` of ${total}` : ""}`;
  setText($("#source"), [health.mode, place].filter(Boolean).join(" · "));
}

on(["frame", "box"], () => (shownAt = performance.now()));
on(["frame"], () => state.status && !$("#curtain").hidden && showCondition());
on(["status", "gone"], showCondition);
on(["status", "gone"], showFigures);

// The run's figures, and a curtain over the picture whenever it is not what the camera sees now.

import { setAlert } from "../alerts.js";
import { $, element, setText } from "../dom.js";
import { hasRun, isOver, on, state } from "../state.js";
import { counted, listed } from "../words.js";

const LONGEST_SILENCE = 2; // seconds without a result before the picture counts as stale
const TONES = { running: "good", starting: "warn", compiling: "warn" };

let shownAt = performance.now();
let wasWell = true;
let acknowledged = 0; // restarts whose alert the user has dismissed

/** The tone and name of the run's condition, and an explanation if it must cover the picture. */
function condition({ status, gone, frame, box, place }) {
  if (status?.ending?.failed) return ["bad", "The pipeline failed", status.ending.reason];
  if (status?.ending) return ["warn", "The run has ended", "You can close this page."];
  if (gone || !status) return ["bad", "No connection", "The run has stopped, or cannot be reached."];
  if (status.finished) return ["warn", "The file has ended", "What it has learned is in the library."];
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
  if (place.page === "live" && (!frame || (!box && performance.now() - shownAt > 2000 * LONGEST_SILENCE))) {
    return ["warn", "Waiting", "The picture is on its way."];
  }
  return ["good", status.pausable ? "Playing" : "Live", null];
}

function showCondition() {
  if (!hasRun()) return;
  const [tone, name, explanation] = condition(state);
  $("#state").className = `pill ${tone}`;
  setText($("#state"), name);
  Object.assign($("#curtain"), { className: tone, hidden: explanation === null });
  setText($("#curtain strong"), name);
  setText($("#curtain span"), explanation ?? "");
  $("#stage").classList.toggle("interrupted", explanation !== null);
  document.title = tone === "good" ? "foveate" : `${name} · foveate`;
  const isElsewhere = state.place.page !== "live" && !state.gone && !isOver();
  setAlert("trouble", isElsewhere && tone === "bad" && `${name}. ${explanation}`, { tone });
}

function stageCard({ name, state: doing, rate, latency_ms, drops, restarts }) {
  if (name === "capture" && state.status.health.trouble) doing = "camera lost";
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

function showRestarts({ stages }) {
  const restarted = stages.filter((stage) => stage.restarts);
  const restarts = restarted.reduce((sum, stage) => sum + stage.restarts, 0);
  acknowledged = Math.min(acknowledged, restarts); // a replay counts anew
  const text = restarted.map((stage) => `The ${stage.name} stage has been restarted ${stage.restarts > 1 ? `${stage.restarts} times` : "once"}.`).join(" ");
  const dismiss = () => {
    acknowledged = restarts;
    setAlert("restart", null);
  };
  setAlert("restart", restarts > acknowledged && text, { verb: "Dismiss", action: dismiss });
}

/** The figures are folded away while all is well, and unfold when it is not. */
function showFigures() {
  if (!hasRun()) return;
  const { health, camera, source, paused } = state.status;
  const running = !state.gone && !isOver();
  const isWell = !running || (!health.trouble && health.stages.every((stage) => stage.state in TONES));
  if (isWell !== wasWell) $("#health").open = !isWell;
  wasWell = isWell;
  $("#verdict").className = `dot ${!running ? "" : isWell ? "good" : "bad"}`;
  const latency = health.latency_ms !== null && `${health.latency_ms.toFixed(0)} ms`;
  setText($("#figures"), running && !paused ? listed(`${health.rate.toFixed(0)} frames/s`, latency) : "");
  $("#stages").replaceChildren(...health.stages.map(stageCard));
  setText($("#mode"), listed(health.mode, `${health.dropped.toLocaleString()} dropped`));
  setText($("#source"), camera ?? source.split("/").findLast(Boolean) ?? source);
  $("#source").title = source;
  showRestarts(health);
}

on(["frame", "box", "place"], () => (shownAt = performance.now()));
on(["frame"], () => $("#curtain").hidden || showCondition());
on(["status", "gone", "place"], showCondition);
on(["status", "gone"], showFigures);

// Lines across the top of every page, for what must not be missed.

import { $, arrange, button, element, setText } from "./dom.js";

const alerts = new Map();

/** Show one alert under a key, or with no `text` take it away. */
export function setAlert(key, text, { tone = "warn", verb, action } = {}) {
  if (text) alerts.set(key, { key, text, tone, verb, action });
  else if (!alerts.delete(key)) return;
  arrange($("#alerts"), [...alerts.values()], (alert) => alert.key, makeLine, showLine);
}

function makeLine() {
  const line = element("p", {}, element("bdi"), button("", () => line.item.action()));
  return line;
}

function showLine(line, { text, tone, verb }) {
  line.className = tone;
  setText(line.firstChild, text);
  setText(line.lastChild, verb ?? "");
  line.lastChild.hidden = !verb;
}

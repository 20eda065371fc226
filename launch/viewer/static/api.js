// Requests to the run. Paths are relative, so each carries the token in the page's address.

import { state, update } from "./state.js";

const PATIENCE_MS = 5000;

export const page = crypto.randomUUID();
export const viewUrl = (view) => `views/${view}.jpg`;
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Refusal extends Error {}

async function request(path, options) {
  const response = await fetch(path, options);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Refusal(body.error), { holder: body.holder, status: response.status });
}

function ask(path, query) {
  return request(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
}

export async function get(path, query) {
  return (await ask(path, query)).json();
}

export async function post(path, body = {}) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

export async function edit(path, body) {
  const answer = await post(path, body);
  update({ edits: state.edits + 1 });
  return answer;
}

export async function control(command) {
  update({ status: await post("control", command) });
}

/** The newest frame after this serial number, or null if none came in time. */
export async function fetchFrame(after, wishes) {
  const response = await ask("frame", { page, after, ...wishes });
  if (response.status === 204) return null;
  const packet = await response.arrayBuffer();
  const end = 4 + new DataView(packet).getUint32(0);
  const frame = JSON.parse(new TextDecoder().decode(packet.slice(4, end)));
  frame.picture = await createImageBitmap(new Blob([packet.slice(end)], { type: "image/jpeg" }));
  return frame;
}

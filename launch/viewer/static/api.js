// Requests to the run. Paths are relative, so each carries the token in the page's address.

import { state, update } from "./state.js";

export const PATIENCE_MS = 5000;
const DATABASE_PATIENCE_MS = 60_000;

export const page = crypto.randomUUID();
export const viewUrl = (view) => `views/${view}.jpg`;
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Refusal extends Error {}

/** Sent with an edit, which is refused if the object is no longer what the user saw. */
export const seen = ({ id, name, aliases }) => ({ id, name, aliases });

async function request(path, options) {
  const response = await fetch(path, options);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Refusal(body.error), { holder: body.holder, missing: body.missing });
}

function ask(path, query, patience) {
  return request(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(patience) });
}

export async function get(path, query = {}, patience = DATABASE_PATIENCE_MS) {
  return (await ask(path, query, patience)).json();
}

/** The object that an id or a name stands for now, or null if it has been forgotten. */
export function lookUp(key) {
  return get("object", { key }).catch((error) => (error.missing ? null : Promise.reject(error)));
}

export async function post(path, body = {}) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

export async function edit(path, body) {
  try {
    return await post(path, body);
  } finally {
    update({ edits: state.edits + 1 }); // also after a refused edit, which means that the page is out of date
  }
}

export async function control(command) {
  update({ status: await post("control", command) });
}

/** The newest frame after this serial number, or null if none came in time. */
export async function fetchFrame(after, wishes) {
  const response = await ask("frame", { page, after, ...wishes }, PATIENCE_MS);
  if (response.status === 204) return null;
  const packet = await response.arrayBuffer();
  const end = 4 + new DataView(packet).getUint32(0);
  const frame = JSON.parse(new TextDecoder().decode(packet.slice(4, end)));
  frame.picture = await createImageBitmap(new Blob([packet.slice(end)], { type: "image/jpeg" }));
  return frame;
}

// What the parts of the page share. A part changes it with `update`, and others follow with `on`.

export const state = {
  place: { page: null }, // the page that is open, with the values in its address
  frame: null, // { serial, result, trail, layers, evidence, picture }: all that belongs to one frame
  status: null, // the run's health and controls
  gone: false, // the server does not answer
  layers: new Set(),
  selected: null, // { id, track }: the object in the live page's panel
  box: null, // [x0, y0, x1, y1] being dragged or named; the frame stands still meanwhile
  cut: null, // the outline of what is in that box
  edits: 0, // rises when the database must be read again, as after an edit
};

export const hasRun = () => Boolean(state.status?.health);

/** Whether no more frames will come. */
export const isOver = () => Boolean(state.status?.ending || state.status?.finished);

export const inView = () => (state.frame && !isOver() && !state.status.health.trouble ? state.frame.result.objects : []);

const changes = new EventTarget();

export function update(values) {
  Object.assign(state, values);
  for (const key of Object.keys(values)) changes.dispatchEvent(new Event(key));
}

export function on(keys, listener) {
  for (const key of keys) changes.addEventListener(key, listener);
}

// What the parts of the page share. A part changes it with `update`, and others follow with `on`.

export const state = {
  frame: null, // { serial, result, layers, evidence, picture }: one frame and all that belongs to it
  status: null, // the run's health and controls
  gone: false, // the server does not answer
  layers: new Set(),
  selected: null, // { id, track }: the object in the detail panel
  merging: null, // the object that awaits a partner
  box: null, // [x0, y0, x1, y1] being dragged or named; the frame stands still meanwhile
  edits: 0, // counts this page's changes to the database
};

/** Whether no more frames will come. */
export const isOver = () => Boolean(state.status?.ending || state.status?.finished);

export const inView = () => (state.frame && !isOver() ? state.frame.result.objects : []);

const changes = new EventTarget();

export function update(values) {
  Object.assign(state, values);
  for (const key of Object.keys(values)) changes.dispatchEvent(new Event(key));
}

export function on(keys, listener) {
  for (const key of keys) changes.addEventListener(key, listener);
}

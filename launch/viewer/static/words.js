// How objects, numbers and times are put into words.

export const title = (thing) => thing.name ?? `Object ${thing.id}`;
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const several = (things) => (things.length === 1 ? title(things[0]) : counted(things.length, "object"));
export const listed = (...parts) => parts.filter(Boolean).join(" · ");

export function ago(seconds) {
  const past = Date.now() / 1000 - seconds;
  for (const [unit, length] of [["d", 86400], ["h", 3600], ["min", 60]]) {
    if (past >= length) return `${Math.floor(past / length)} ${unit} ago`;
  }
  return "just now";
}

export function presence(thing, inView = thing.in_view) {
  if (inView) return "in view";
  return thing.last_seen === null ? "not seen yet" : ago(thing.last_seen);
}

export const facts = (thing) =>
  listed(`Id ${thing.id}`, counted(thing.views, "view"), `${thing.taught ? "taught" : "learned"} ${ago(thing.learned_at)}`);

/** Seconds into a recording, as 1:05 or 2:03:09. */
export function clock(seconds) {
  const text = new Date(Math.max(seconds % 3600, 0) * 1000).toISOString().slice(14, 19);
  return seconds >= 3600 ? `${Math.floor(seconds / 3600)}:${text}` : text.replace(/^0/, "");
}

export function duration(seconds) {
  if (seconds >= 3600) return `${(seconds / 3600).toFixed(1)} h`;
  return seconds >= 60 ? `${Math.round(seconds / 60)} min` : `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
}

export function day(seconds) {
  const date = new Date(seconds * 1000);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  if (date.toDateString() === new Date().toDateString()) return "Today";
  return date.toLocaleDateString(undefined, { day: "numeric", month: "short", year });
}

export function moment(seconds) {
  return `${day(seconds)}, ${new Date(seconds * 1000).toLocaleTimeString(undefined, { timeStyle: "short" })}`;
}

export const distance = (position) => position && `${Math.hypot(...position).toFixed(1)} m away`;

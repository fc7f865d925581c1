// Wording, and the few ways in which the page is changed. Text is only ever set as text.

const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const UNKNOWN = "–";

function amount(n) {
  if (n >= 10000) return compact.format(n);
  return whole.format(n >= 10 ? Math.round(n) : Math.round(n * 10) / 10);
}

function count(n, noun, plural = noun + "s") {
  return `${whole.format(n)} ${n === 1 ? noun : plural}`;
}

const UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];

function duration(seconds) {
  if (seconds <= 0) return "0 s";
  const [size, unit] = UNITS.find(([size]) => seconds >= size) ?? UNITS.at(-1);
  return `${amount(seconds / size)} ${unit}`;
}

// elapsed goes by the launcher's clock, which the browser's may differ from.
function elapsed(time, now) {
  return duration(Math.max(1, Math.round((now - Date.parse(time)) / 1000)));
}

function clock(time) {
  return new Date(time).toLocaleTimeString();
}

// dateAndClock leaves today's date out.
function dateAndClock(time) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? clock(time) : date.toLocaleString();
}

function place(p) {
  return `${p.topic}:${p.partition}`;
}

// setText leaves text that is unchanged alone, so that it stays selected.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function setPill(element, text, tone) {
  setText(element, text);
  element.dataset.tone = tone;
}

function fromTemplate(id) {
  return document.getElementById(id).content.cloneNode(true);
}

// setRows gives parent one copy of a template for each item, after any children that it keeps.
function setRows(parent, template, items, fill, kept = 0) {
  while (parent.children.length > kept + items.length) parent.lastElementChild.remove();
  while (parent.children.length < kept + items.length) parent.append(fromTemplate(template).firstElementChild);
  items.forEach((item, i) => fill(parent.children[kept + i], item));
}

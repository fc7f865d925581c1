// The charts: values over time, and the histogram of run times.

const SPANS = [1, 2, 5, 10, 15].map((minutes) => minutes * 60_000);
const LONGEST_GAP = 15_000; // a longer silence breaks the line

// roundUp returns a round number of at least n.
function roundUp(n) {
  const power = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= n);
}

function roundUpSeconds(seconds) {
  const [size] = UNITS.find(([size]) => Math.max(seconds, 1) >= size);
  return roundUp(seconds / size) * size;
}

// stretches splits points where a value is unknown, or samples are missing.
function stretches(points) {
  const all = [];
  points.forEach((point, i) => {
    if (point.value === undefined) return;
    const before = points[i - 1];
    if (before?.value === undefined || point.time - before.time > LONGEST_GAP) all.push([]);
    all.at(-1).push(point);
  });
  return all;
}

class Chart {
  points = [];
  pointer = null; // from 0 to 1 across the plot, while it is over it

  constructor(figure, { title, unit, pick, format, ceiling }) {
    figure.append(fromTemplate("chart"));
    Object.assign(this, { unit, pick, format, ceiling, find: (selector) => figure.querySelector(selector) });
    setText(this.find("figcaption span"), title);
    this.find("svg").setAttribute("aria-label", `${title} over time`);
    const plot = this.find(".plot");
    plot.onpointermove = plot.onpointerdown = (event) => {
      const box = plot.getBoundingClientRect();
      this.pointAt((event.clientX - box.left) / box.width);
    };
    plot.onpointerleave = () => this.pointAt(null);
  }

  // show scales the chart to at least floor, so that the ripple of healthy work looks small.
  show(samples, current, floor = 0) {
    this.current = current;
    this.points = samples.map((sample) => ({ time: sample.time, value: this.pick(sample) }));
    const end = samples.at(-1)?.time ?? 0;
    this.span = SPANS.find((span) => span >= end - (samples[0]?.time ?? 0)) ?? SPANS.at(-1);
    this.start = end - this.span;
    const top = this.ceiling(Math.max(floor, ...this.points.map((point) => point.value ?? 0)));
    let line = "", area = "";
    for (const stretch of stretches(this.points)) {
      const path = stretch.map((point) => `${this.x(point)},${(100 - (100 * point.value) / top).toFixed(1)}`).join("L");
      line += `M${path}h0`;
      area += `M${this.x(stretch[0])},100L${path}V100Z`;
    }
    this.find(".line").setAttribute("d", line);
    this.find(".area").setAttribute("d", area);
    setText(this.find(".ceiling"), this.format(top));
    setText(this.find(".axis span"), `${duration(this.span / 1000)} ago`);
    this.pointAt(this.pointer);
  }

  x(point) {
    return ((100 * (point.time - this.start)) / this.span).toFixed(2);
  }

  // pointAt shows the value under the pointer, or else the current one.
  pointAt(pointer) {
    this.pointer = pointer;
    const point = pointer === null ? undefined : this.points.find((p) => p.time >= this.start + pointer * this.span);
    const value = point ? point.value : this.current;
    this.find(".cursor").setAttribute("d", point ? `M${this.x(point)},0V100` : "");
    setText(this.find("b"), value === undefined ? UNKNOWN : this.format(value));
    setText(this.find("small"), point ? `at ${clock(point.time)}` : this.unit);
  }
}

function showRunTimes(figure, { count: runs, sum_seconds: sum, buckets }) {
  const longest = duration(buckets.at(-1).up_to_seconds);
  const bars = buckets.map((bucket, i) => ({
    runs: bucket.count - (buckets[i - 1]?.count ?? 0),
    label: `up to ${duration(bucket.up_to_seconds)}`,
  }));
  bars.push({ runs: runs - buckets.at(-1).count, label: `over ${longest}` });
  const most = Math.max(...bars.map((bar) => bar.runs));
  setRows(figure.querySelector(".bars"), "mark", bars, (mark, bar) => {
    mark.style.height = bar.runs ? `max(2px, ${(100 * bar.runs) / most}%)` : "0";
    mark.title = `${count(bar.runs, "run")} of ${bar.label}`;
  });
  const nearlyAll = buckets.find((bucket) => bucket.count >= 0.99 * runs);
  const bound = nearlyAll ? `99% ≤ ${duration(nearlyAll.up_to_seconds)}` : `1% > ${longest}`;
  setText(figure.querySelector("b"), runs ? duration(sum / runs) : UNKNOWN);
  setText(figure.querySelector("small"), runs ? `mean, ${bound}` : "no runs yet");
  const [left, right] = figure.querySelectorAll(".axis span");
  setText(left, duration(buckets[0].up_to_seconds));
  setText(right, `> ${longest}`);
}

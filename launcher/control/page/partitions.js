// A watch's partitions. However many there are, one page of rows and one short strip are drawn.

const PAGE_ROWS = 12;
const STRIP_MARKS = 48;

function worstFirst(a, b) {
  return Boolean(b.blocked) - Boolean(a.blocked) || b.lag - a.lag;
}

// answersTo takes a partition's number, part of a topic's name, or both as -TP has them, with any offset.
function answersTo(p, wanted) {
  const [, topic, number] = wanted.match(/^(?:(.*):)?(\d+)(?:-\d*)?$/) ?? [, wanted.replace(/:$/, "")];
  return p.topic.toLowerCase().includes(topic ?? "") && (number === undefined || p.partition === Number(number));
}

class Partitions {
  all = [];
  page = 0;

  constructor(details) {
    this.find = (selector) => details.querySelector(selector);
    [this.previous, this.next] = details.querySelectorAll(".pager button");
    this.previous.onclick = () => this.turnTo(this.page - 1);
    this.next.onclick = () => this.turnTo(this.page + 1);
    this.find("input").oninput = this.find("select").onchange = () => this.turnTo(0);
  }

  show(all) {
    this.all = all;
    // A phone has no room to repeat the one topic in every row.
    this.topic = all.every((p) => p.topic === all[0].topic) ? all[0]?.topic : undefined;
    setText(this.find("thead th"), this.topic ? `Partition of ${this.topic}` : "Partition");
    const blocked = blockedPartitions({ partitions: all }).length;
    const total = all.length ? whole.format(all.length) : "none on this launcher";
    setText(this.find("summary small"), blocked ? `${total} · ${whole.format(blocked)} blocked` : total);
    this.showStrip();
    this.turnTo(this.page);
  }

  // showStrip shades each run of partitions as the worst of them.
  showStrip() {
    const size = Math.ceil(this.all.length / STRIP_MARKS);
    const worst = [];
    for (let i = 0; i < this.all.length; i += size) worst.push(this.all.slice(i, i + size).sort(worstFirst)[0]);
    const most = Math.max(100, ...worst.map((p) => p.lag));
    setRows(this.find(".strip"), "mark", worst, (mark, p) => {
      mark.classList.toggle("blocked", Boolean(p.blocked));
      mark.style.setProperty("--heat", `${Math.round(100 * Math.sqrt(p.lag / most))}%`);
      mark.title = `${place(p)}: lag ${whole.format(p.lag)}`;
    });
  }

  turnTo(page) {
    const few = this.all.length <= PAGE_ROWS;
    const wanted = few ? "" : this.find("input").value.trim().toLowerCase();
    const found = this.all.filter((p) => answersTo(p, wanted));
    if (!few && this.find("select").value === "worst") found.sort(worstFirst);
    this.page = Math.max(0, Math.min(page, Math.ceil(found.length / PAGE_ROWS) - 1));
    const first = this.page * PAGE_ROWS;
    const rows = found.slice(first, first + PAGE_ROWS);
    setRows(this.find("table"), "partition", rows, (row, p) => this.fill(row, p), 1);

    this.find(".tools").hidden = this.find(".pager").hidden = few;
    const range = `${whole.format(first + 1)}–${whole.format(first + rows.length)} of ${whole.format(found.length)}`;
    setText(this.find(".pager span"), rows.length ? range : "None matches");
    this.previous.disabled = first === 0;
    this.next.disabled = first + rows.length >= found.length;
  }

  fill(body, p) {
    const [figures, blockage] = body.rows;
    // Offsets have no separators, so that they can be pasted into a command.
    const cells = [
      this.topic ? p.partition : place(p), p.worker < 0 ? "any" : p.worker, p.position, p.end,
      whole.format(p.lag), p.lag_seconds ? duration(p.lag_seconds) : UNKNOWN,
    ];
    cells.forEach((cell, i) => setText(figures.cells[i], String(cell)));
    body.classList.toggle("blocked", Boolean(p.blocked));
    blockage.hidden = !p.blocked;
    if (p.blocked) {
      const { outage, offset, since, reason } = p.blocked;
      setText(blockage.cells[0], `${outage ? "Waiting" : "Blocked"} at offset ${offset} since ${clock(since)}: ${reason}`);
    }
  }
}

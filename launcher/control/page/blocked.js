// The messages that block a watch's partitions, and what an operator can do about each.

const BLOCKED_ROWS = 5;

class BlockedMessages {
  rows = new Map(); // by place, so that a button never comes to stand for another message

  constructor(box, watch, act) {
    Object.assign(this, { box, watch, act });
    this.list = box.querySelector("ul");
  }

  show(watch, now) {
    const all = blockedPartitions(watch);
    const old = this.rows;
    this.savedIn = watch.error_topics?.at(-1) ?? "";
    this.rows = new Map();
    for (const { blocked, ...p } of all.slice(0, BLOCKED_ROWS)) {
      const message = `${place(p)}-${blocked.offset}`;
      const row = old.get(message) ?? this.newRow(message);
      this.rows.set(message, row);
      setText(row.querySelector("small"), `blocked for ${elapsed(blocked.since, now)}`);
      setText(row.querySelector(".cause"), blocked.reason);
    }
    if ([...old.keys()].join() !== [...this.rows.keys()].join()) this.list.replaceChildren(...this.rows.values());
    this.box.hidden = all.length === 0;
    const more = this.box.querySelector(".more");
    more.hidden = all.length <= BLOCKED_ROWS;
    setText(more, `These are ${BLOCKED_ROWS} of ${whole.format(all.length)} blocked messages. Partitions lists them all.`);
  }

  newRow(message) {
    const row = fromTemplate("blocked").firstElementChild;
    setText(row.querySelector("code"), message);
    const on = (name, action) => onAction(row.querySelector(name), row.querySelector(".result"), action);
    const ask = (method, route, query) => this.act(method, route, { watch: this.watch, message, ...query });
    const skip = async (query, done) => {
      const { result } = await ask("POST", "skip", query);
      announce("good", result === "skipped" ? done : `${message} succeeded this time, and was not skipped.`);
    };
    on(".show", () => toggleContent(row.querySelector("pre"), () => ask("GET", "message")));
    on(".retry", () => ask("POST", "retry").then(() => `Tried again at ${clock(Date.now())}.`));
    on(".skip", async () => {
      const to = prompt(`Skip ${message}, and save it in this topic:`, this.savedIn)?.trim();
      if (to) await skip({ to }, `Skipped ${message}, and saved it in ${to}. It can be replayed under Error topic.`);
    });
    on(".discard", async () => {
      if (confirm(`Skip ${message} and save it nowhere?`)) await skip({ discard: true }, `Discarded ${message}.`);
    });
    return row;
  }
}

function blockedPartitions({ partitions }) {
  return partitions.filter((p) => p.blocked && !p.blocked.outage);
}

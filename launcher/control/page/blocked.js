// The messages that hold up a watch's partitions, and what an operator can do about each.

const BLOCKED_ROWS = 5;

class BlockedMessages {
  rows = new Map(); // by place, so that a button never comes to stand for another message
  limit = BLOCKED_ROWS;

  constructor(card, watch, act) {
    Object.assign(this, { card, watch, act });
    this.box = card.querySelector(".blocked-messages");
    this.list = this.box.querySelector("ul");
    this.box.querySelector(".more button").onclick = () => {
      this.limit = Infinity;
      this.draw();
      this.list.children[BLOCKED_ROWS]?.querySelector("button").focus();
    };
  }

  show(watch, now) {
    Object.assign(this, { all: heldMessages(watch), now, savedIn: watch.error_topics?.at(-1) ?? "" });
    this.box.dataset.tone = isBlocked(watch) || watch.state === "outage" ? "bad" : "warn";
    this.box.querySelector(".advice").hidden = !isBlocked(watch);
    this.draw();
  }

  draw() {
    const shown = new Map(this.all.slice(0, this.limit).map((held) => [held.message, held]));
    for (const [message, row] of this.rows) {
      if (shown.has(message)) continue;
      this.rows.delete(message);
      this.remove(row);
    }
    // A row that stays is never moved, which would take the focus from its buttons.
    let previous = null;
    for (const { message, how, since, reason } of shown.values()) {
      if (!this.rows.has(message)) {
        this.rows.set(message, this.newRow(message));
        this.list.insertBefore(this.rows.get(message), previous ? previous.nextSibling : this.list.firstChild);
      }
      previous = this.rows.get(message);
      setText(previous.querySelector("small"), `${how} for ${elapsed(since, this.now)}`);
      setText(previous.querySelector(".cause"), reason);
    }
    this.box.hidden = shown.size === 0;
    const more = this.box.querySelector(".more");
    more.hidden = this.all.length <= this.limit;
    setText(more.firstElementChild, `These are ${BLOCKED_ROWS} of ${whole.format(this.all.length)} messages.`);
  }

  // remove keeps the focus in the card, and away from any button that a second key press would set off.
  remove(element) {
    if (element.contains(document.activeElement)) this.card.querySelector("h2").focus({ preventScroll: true });
    element.remove();
  }

  // report shows what came of a skip until that is dismissed, since the message's row may go whatever came of it.
  report(tone, text) {
    const item = fromTemplate("skip-result").firstElementChild;
    item.dataset.tone = tone;
    setText(item.firstElementChild, `${clock(Date.now())}: ${text}`);
    item.lastElementChild.onclick = () => this.remove(item);
    this.card.querySelector(".skip-results").prepend(item);
    item.scrollIntoView({ block: "nearest" });
  }

  newRow(message) {
    const row = fromTemplate("blocked").firstElementChild;
    setText(row.querySelector("code"), message);
    const on = (name, action) => onAction(row.querySelector(name), row.querySelector(".result"), action);
    const ask = (method, route, query) => this.act(method, route, { watch: this.watch, message, ...query });
    const skip = (query, done) => ask("POST", "skip", query).then(
      ({ result }) => this.report("good", result === "skipped" ? done : `${message} succeeded this time, and was not skipped.`),
      (error) => this.report("bad", error.message.includes(message) ? error.message : `${message}: ${error.message}`),
    );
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

// heldMessages lists the messages that are blocked, that wait out an outage, or whose try is slow.
function heldMessages({ partitions }) {
  return partitions.flatMap(({ blocked, running, ...p }) => {
    const held = [];
    if (blocked) held.push({ ...blocked, how: blocked.outage ? "waiting" : "blocked" });
    if (running && running.offset !== blocked?.offset) held.push({ ...running, how: "running", reason: "Its try has not ended. A skip cancels it." });
    return held.map((one) => ({ ...one, message: `${place(p)}-${one.offset}` }));
  });
}

// The messages that a watch has set aside: counted, grouped by reason, listed by the page, and replayed.

const REPLAY_STATES = { waiting: ["set aside", "warn"], unsure: ["may have been replayed", "bad"], replayed: ["replayed", "good"] };
// A count reads the whole topic, so it is not repeated at every answer of the launcher.
const RECOUNT_PAUSE = 10000;
const RECOUNT_AGE = 300000;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children); // a string becomes text
  return made;
}

function describeCounts({ waiting, unsure, replayed }) {
  const parts = [`${whole.format(waiting)} waiting`];
  if (unsure) parts.push(`${whole.format(unsure)} may have been replayed`);
  if (replayed) parts.push(`${whole.format(replayed)} replayed`);
  return parts.join(", ");
}

const totalOf = ({ waiting, unsure, replayed }) => waiting + unsure + replayed;

class ErrorTopic {
  topics = [];
  listings = 0; // only the answer to the latest counts
  counts = new Map(); // by topic: the text beside its name
  counted = { at: -Infinity };
  view = { topic: "", group: "", pages: [""] }; // pages holds the "before" of each page so far

  constructor(details, watch, act) {
    Object.assign(this, { details, watch, act });
    [this.input, this.note, this.list] = ["input", "p", "ol"].map((selector) => details.querySelector(selector));
    this.groups = element("div", "reasons");
    this.outcome = element("p", "group-result");
    this.outcome.role = "status";
    this.range = element("span", "");
    this.all = this.viewButton("all", "All reasons", () => ({ group: "", pages: [""] }));
    this.newer = this.viewButton("newer", "Newer", ({ pages }) => ({ pages: pages.slice(0, -1) }));
    this.older = this.viewButton("older", "Older", ({ pages }) => ({ pages: [...pages, this.next] }));
    this.pager = element("div", "pages", this.range, this.all, this.newer, this.older);
    this.pager.hidden = this.outcome.hidden = true;
    this.list.before(this.outcome, this.groups, this.pager);
    details.ontoggle = () => details.open && this.listNamedTopic();
    details.querySelector("form").onsubmit = (event) => {
      event.preventDefault();
      this.listNamedTopic();
    };
  }

  viewButton(name, label, change) {
    const button = element("button", name, label);
    button.onclick = () => button.ariaDisabled !== "true" && this.load({ ...this.view, ...change(this.view) });
    return button;
  }

  show({ error_topics: topics = [], counters }) {
    const fresh = topics.find((topic) => !this.topics.includes(topic));
    this.topics = topics;
    if (fresh && document.activeElement !== this.input) this.input.value = fresh;
    this.showSummary();
    if (!document.body.classList.contains("limited")) this.recount(counters.error_topic_writes, Boolean(fresh));
  }

  showSummary() {
    const named = this.topics.map((topic) => (this.counts.has(topic) ? `${topic}: ${this.counts.get(topic)}` : topic));
    setText(this.details.querySelector("summary small"), named.join(" · ") || "none is set");
  }

  // recount leaves the rows alone, so that no button moves under the pointer.
  recount(writes, now) {
    const age = performance.now() - this.counted.at;
    if (!now && age < (writes === this.counted.writes ? RECOUNT_AGE : RECOUNT_PAUSE)) return;
    this.counted = { at: performance.now(), writes };
    for (const topic of this.topics) this.read({ topic }).catch(() => {}); // the open panel gives the cause
  }

  async read(query) {
    try {
      const answer = await this.act("GET", "errors", { watch: this.watch, ...query });
      this.counts.set(query.topic, describeCounts(answer.topic));
      return answer;
    } catch (error) {
      this.counts.set(query.topic, "not counted");
      throw error;
    } finally {
      this.showSummary();
    }
  }

  listNamedTopic() {
    this.outcome.hidden = true;
    this.load({ topic: this.input.value.trim(), group: "", pages: [""] });
  }

  async load(view) {
    const listing = ++this.listings;
    if (!view.topic) return this.showNothing("This watch has no -ETP. Name the topic that a message was skipped to.");
    setText(this.note, "Reading…");
    try {
      const answer = await this.read({ topic: view.topic, group: view.group, before: view.pages.at(-1) });
      if (listing === this.listings) this.showListing(view, answer);
    } catch (error) {
      if (listing === this.listings) this.showNothing(error.message);
    }
  }

  showNothing(note) {
    setText(this.note, note);
    this.groups.replaceChildren();
    this.list.replaceChildren();
    this.pager.hidden = true;
  }

  showListing(view, { topic: summary, messages, next }) {
    if (summary.missing) return this.showNothing(`Nothing is set aside: the topic ${view.topic} does not exist yet.`);
    if (!totalOf(summary)) return this.showNothing(`No message of this watch, as of ${clock(Date.now())}.`);
    Object.assign(this, { view, next });
    this.showGroups(summary);
    const total = totalOf(summary.groups.find(({ id }) => id === view.group) ?? summary);
    const earlier = (view.pages.length - 1) * 20;
    const range = `${whole.format(earlier + 1)}–${whole.format(earlier + messages.length)} of ${whole.format(total)}`;
    setText(this.range, messages.length ? `${range}${view.group ? " with this reason" : ""}, newest first` : "No more messages");
    this.pager.hidden = false;
    // Unlike disabled, this keeps the focus.
    this.all.ariaDisabled = String(!view.group);
    this.newer.ariaDisabled = String(view.pages.length === 1);
    this.older.ariaDisabled = String(!next);
    // New rows, so that an answer on its way never lands beside another message.
    this.list.replaceChildren(...messages.map((message) => this.newRow(message)));
  }

  showGroups(summary) {
    const ungrouped = summary.groups.reduce((left, group) => left - totalOf(group), totalOf(summary));
    const rest = ungrouped ? ` ${count(ungrouped, "message")} with further reasons can be found under All reasons.` : "";
    setText(this.note, `${describeCounts(summary)}, as of ${clock(Date.now())}.${rest}`);
    const focused = this.groups.querySelector(":scope > :focus-within")?.dataset.id;
    const rows = summary.groups.map((group) => this.newGroup(group));
    this.groups.replaceChildren(...rows);
    rows.find((row) => row.dataset.id === focused)?.querySelector(".choose").focus();
  }

  newGroup(group) {
    const { topic } = this.view;
    const choose = this.viewButton("choose", "List", () => ({ group: group.id, pages: [""] }));
    choose.ariaPressed = String(group.id === this.view.group);
    const buttons = element("span", "buttons", choose);
    const row = element("div", "", element("b", "", describeCounts(group)), buttons, element("span", "shared-reason", group.reason));
    row.dataset.id = group.id;
    if (!group.waiting) return row;
    const replay = element("button", "replay-group", `Replay ${whole.format(group.waiting)}…`);
    buttons.prepend(replay);
    onAction(replay, this.outcome, async () => {
      const question = `Send ${count(group.waiting, "message")} back? Every group that reads their topics sees them again.`;
      if (!confirm(`${question}\n\n${group.reason}`)) return;
      try {
        const { sent } = await this.act("POST", "replay", { watch: this.watch, topic, group: group.id, newest: group.newest });
        return `Replayed ${count(sent, "message")} at ${clock(Date.now())}.`;
      } finally {
        await this.load(this.view);
      }
    });
    return row;
  }

  newRow({ place: message, origin, time, reason, state }) {
    const row = fromTemplate("set-aside").firstElementChild;
    const [button, result] = [row.querySelector(".replay"), row.querySelector(".result")];
    const setState = (next) => {
      state = next;
      setPill(row.querySelector(".pill"), ...REPLAY_STATES[state]);
      if (state !== "replayed") return;
      if (document.activeElement === button) row.querySelector(".show").focus();
      button.remove();
    };
    setState(state);
    setText(row.querySelector("code"), message);
    setText(row.querySelector("small"), `from ${origin} · ${dateAndClock(time)}`);
    setText(row.querySelector(".cause"), reason);
    const ask = (method, route, query) => this.act(method, route, { watch: this.watch, message, ...query });
    onAction(row.querySelector(".show"), result, async () => toggleContent(row.querySelector("pre"), () => ask("GET", "errors/message")));
    onAction(button, result, async () => {
      const doubt = state === "unsure" ? " It may have been sent already." : "";
      if (!confirm(`Send ${message} back to ${origin.replace(/-\d+$/, "")}? Every group that reads that topic sees it again.${doubt}`)) return;
      try {
        await ask("POST", "replay", { again: state === "unsure" });
        setState("replayed");
      } finally {
        // After a refusal too, since somebody else may have replayed it.
        const listed = await this.refreshCounts();
        setState(listed.find(({ place }) => place === message)?.state ?? state);
      }
    });
    return row;
  }

  // refreshCounts returns the messages of the page as they are now, or none if they cannot be read.
  async refreshCounts() {
    const { view } = this;
    const answer = await this.read({ topic: view.topic, group: view.group, before: view.pages.at(-1) }).catch(() => null);
    if (answer && view === this.view) this.showGroups(answer.topic);
    return answer?.messages ?? [];
  }
}

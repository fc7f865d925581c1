// The messages that a watch has set aside, and their replay. They are read from Kafka, so only on request.

const REPLAY_STATES = { waiting: ["set aside", "warn"], unsure: ["may have been replayed", "bad"], replayed: ["replayed", "good"] };

class ErrorTopic {
  topics = [];
  listings = 0; // only the answer to the latest counts

  constructor(details, watch, act) {
    Object.assign(this, { details, watch, act });
    [this.input, this.note, this.list] = ["input", "p", "ol"].map((selector) => details.querySelector(selector));
    details.ontoggle = () => details.open && this.load();
    details.querySelector("form").onsubmit = (event) => {
      event.preventDefault();
      this.load();
    };
  }

  show({ error_topics: topics = [] }) {
    setText(this.details.querySelector("summary small"), topics.join(", ") || "none is set");
    const fresh = topics.find((topic) => !this.topics.includes(topic));
    this.topics = topics;
    if (fresh && document.activeElement !== this.input) this.input.value = fresh;
  }

  async load() {
    const [topic, listing] = [this.input.value.trim(), ++this.listings];
    if (!topic) return this.showMessages([], "This watch has no -ETP. Name the topic that a message was skipped to.");
    setText(this.note, "Reading…");
    const [messages, note] = await this.act("GET", "errors", { watch: this.watch, topic }).then(
      ({ messages }) => [messages, `${messages.length ? "The latest messages" : "No recent message"} of this watch, as of ${clock(Date.now())}.`],
      (error) => [[], error.message],
    );
    if (listing === this.listings) this.showMessages(messages, note);
  }

  showMessages(messages, note) {
    setText(this.note, note);
    // New rows, so that an answer on its way never lands beside another message.
    this.list.replaceChildren(...messages.map((message) => this.newRow(message)));
  }

  newRow({ place: message, origin, time, reason, state }) {
    const row = fromTemplate("set-aside").firstElementChild;
    const [button, result] = [row.querySelector(".replay"), row.querySelector(".result")];
    const setState = (next) => {
      state = next;
      setPill(row.querySelector(".pill"), ...REPLAY_STATES[state]);
      button.hidden = state === "replayed";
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
      await ask("POST", "replay", { again: state === "unsure" });
      row.querySelector(".show").focus(); // the button is about to go
      setState("replayed");
    });
    return row;
  }
}

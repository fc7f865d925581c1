// The messages that block a watch's partitions, and what an operator can do about each.

const BLOCKED_ROWS = 5;

class BlockedMessages {
  constructor(list, watch, act) {
    Object.assign(this, { list, watch, act });
  }

  show({ partitions }, now) {
    const blocked = partitions.filter((p) => p.blocked && !p.blocked.outage).slice(0, BLOCKED_ROWS);
    this.list.hidden = blocked.length === 0;
    setRows(this.list, "blocked", blocked, (row, p) => this.fill(row, `${place(p)}-${p.blocked.offset}`, elapsed(p.blocked.since, now)));
  }

  fill(row, message, age) {
    const [content, result] = [row.querySelector("pre"), row.querySelector("p")];
    if (row.querySelector("code").textContent !== message) content.hidden = result.hidden = true;
    setText(row.querySelector("code"), message);
    setText(row.querySelector("small"), `blocked for ${age}`);
    const ask = async (method, route, query, element, word) => {
      const text = await this.act(method, route, { watch: this.watch, message, ...query }).then(word, (error) => {
        element = result;
        return error.message;
      });
      if (row.querySelector("code").textContent !== message) return;
      setText(element, text);
      element.hidden = false;
    };
    row.querySelector(".show").onclick = () => ask("GET", "message", {}, content, ({ message }) => describeMessage(message));
    row.querySelector(".retry").onclick = () => ask("POST", "retry", {}, result, () => `Tried again at ${clock(Date.now())}.`);
    row.querySelector(".skip").onclick = () => {
      const to = prompt(`Skip ${message}, and save it in this topic:`)?.trim();
      if (to) ask("POST", "skip", { to }, result, ({ result }) => result);
    };
    row.querySelector(".discard").onclick = () => {
      if (confirm(`Skip ${message} and save it nowhere?`)) ask("POST", "skip", { discard: true }, result, ({ result }) => result);
    };
  }
}

function describeMessage(m) {
  const data = (part, name) => (part[`${name}_base64`] ? `(base64) ${part[`${name}_base64`]}` : part[name] ?? "(null)");
  const headers = m.headers.map((field) => `${data(field, "key")}: ${data(field, "value")}`);
  return [`key: ${data(m, "key")}`, ...headers, "", data(m, "value")].join("\n");
}

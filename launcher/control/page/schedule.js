// The last and the next time of a watch that has a schedule, and its button.

class Schedule {
  constructor(after, name, change) {
    this.box = document.createElement("section");
    this.box.className = "folder schedule";
    const add = (parent, tag) => parent.appendChild(document.createElement(tag));
    this.title = add(this.box, "h3");
    this.times = add(this.box, "p");
    const buttons = add(this.box, "div");
    buttons.className = "buttons"; // which the view without the token hides
    this.button = add(buttons, "button");
    this.button.type = "button";
    setText(this.button, "Run now");
    this.button.setAttribute("aria-label", `Run ${name} now`);
    this.button.onclick = (event) => event.detail > 1 || change("run-now", name);
    after.after(this.box);
  }

  show({ schedule, state, partitions }) {
    this.box.hidden = !schedule;
    if (!schedule) return;
    const { expression, zone, last, due, next } = schedule;
    const owned = partitions.length > 0;
    const times = [
      owned && (last ? `Last ran for ${dateAndClock(last)}.` : "It has not run yet."),
      due && `${{ blocked: "Blocked at", running: "Running for" }[state] ?? "Waiting to run for"} ${dateAndClock(due)}.`,
      `Next at ${dateAndClock(next)}.`,
    ];
    setText(this.title, `Schedule: ${expression}${zone ? `, ${zone}` : ""}`);
    setText(this.times, times.filter(Boolean).join(" "));
    this.button.disabled = !owned || Boolean(due);
  }
}

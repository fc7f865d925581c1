// One watch's card.

const TONES = { running: "good", paused: "warn", blocked: "bad", outage: "bad", stopped: "bad" };
const OUTCOMES = {
  retry: ["tried again", "quiet"],
  split: ["split", "quiet"],
  "error-topic": ["to the error topic", "warn"],
  rejected: ["rejected", "warn"],
  discarded: ["discarded", "warn"],
  blocked: ["blocked", "bad"],
  outage: ["outage", "bad"],
};
const RECENT = 60_000; // how long a failure stays news
const LATE_SECONDS = 300;

function toneOf(watch, now) {
  if (isBlocked(watch)) return "bad";
  return isFailing(watch, now) || isLate(watch) || isHampered(watch) ? "warn" : TONES[watch.state] ?? "quiet";
}

function stateOf(watch) {
  const state = watch.state === "paused" && isBlocked(watch) ? "blocked" : watch.state;
  return watch.paused && state !== "paused" ? `${state}, paused` : state;
}

function isBlocked(watch) {
  return watch.blocked > 0 || blockedPartitions(watch).length > 0;
}

function partitionsElsewhere({ group }) {
  return (group?.others ?? []).reduce((sum, member) => sum + member.partitions, 0);
}

// reasonOf does not let a pause hide a block.
function reasonOf(watch) {
  const [p] = blockedPartitions(watch);
  return watch.reason ?? (p && `${place(p)}-${p.blocked.offset}: ${p.blocked.reason}`);
}

function isLate(watch) {
  return watch.state === "running" && lagOf(watch)?.seconds > LATE_SECONDS;
}

// isHampered tells of a watch that runs, but lacks its topic, is throttled, or has a silent broker or a stale table.
function isHampered(watch) {
  return watch.state === "running" && Boolean(watch.reason) && !watch.folder?.standby;
}

// lagOf is undefined for a watch that is cut off from its partitions.
function lagOf({ ready, partitions, folder }) {
  if (!ready && partitions.length === 0 && !folder?.waiting) return undefined;
  if (folder) return { messages: folder.waiting, seconds: folder.waiting_seconds };
  return {
    messages: partitions.reduce((sum, p) => sum + p.lag, 0),
    seconds: partitions.reduce((most, p) => Math.max(most, p.lag_seconds), 0),
  };
}

// isFailing tells of a watch that runs on, but has just failed on a message.
function isFailing(watch, now) {
  return watch.state === "running" && watch.failures.length > 0 && now - Date.parse(watch.failures[0].time) < RECENT;
}

class WatchCard {
  constructor(name, change, act) {
    this.element = fromTemplate("watch").firstElementChild;
    this.element.id = `watch-${name}`;
    this.find = (selector) => this.element.querySelector(selector);
    setText(this.find("h2"), name);
    this.find("h2").title = name;
    // The second click of a double click would undo the first.
    this.find(".toggle").onclick = (event) => event.detail > 1 || change(this.paused ? "resume" : "pause", name);
    this.blocked = new BlockedMessages(this.element, name, act);
    this.errorTopic = new ErrorTopic(this.find(".error-topic"), name, act);
    this.schedule = new Schedule(this.find(".folder"), name, change);
    this.partitions = new Partitions(this.find(".partitions"));
    this.rate = new Chart(this.find(".rate"), { title: "Rate", unit: "bursts a second", pick: (s) => s.rate, format: amount, ceiling: roundUp });
    this.lag = new Chart(this.find(".lag"), { title: "Lag", unit: "messages", pick: (s) => s.lag?.messages, format: amount, ceiling: roundUp });
    this.age = new Chart(this.find(".age"), { title: "Behind by", unit: "oldest message", pick: (s) => s.lag?.seconds, format: duration, ceiling: roundUpSeconds });
  }

  show(watch, samples, now) {
    this.showState(watch, now);
    this.blocked.show(watch, now);
    this.lag.unit = watch.folder ? "files" : "messages";
    this.age.unit = watch.folder ? "oldest file" : "oldest message";
    const lag = lagOf(watch);
    this.rate.show(samples, samples.at(-1)?.rate);
    this.lag.show(samples, lag?.messages, Math.max(10, ...samples.map((sample) => sample.rate)));
    this.age.show(samples, lag?.seconds, 10);
    showRunTimes(this.find(".times"), watch.run_times);
    for (const counter of this.element.querySelectorAll("[data-counter]")) {
      const total = watch.counters[counter.dataset.counter];
      setText(counter.lastElementChild, (total < 1e8 ? whole : compact).format(total));
      counter.title = whole.format(total);
    }
    this.find("[data-counter=duplicates]").hidden = !watch.counters.duplicates;
    setText(this.find(".counted"), `Counted since ${dateAndClock(watch.counters_since)}`);
    this.errorTopic.show(watch);
    this.showCatchUp(watch.catch_up, now);
    this.partitions.show(watch.partitions);
    this.showFolder(watch.folder);
    this.showGroup(watch);
    this.schedule.show(watch);
    showServices(this.find(".services"), watch.services);
    this.showFailures(watch, now);
  }

  showState(watch, now) {
    this.paused = watch.paused;
    this.element.dataset.tone = toneOf(watch, now);
    setPill(this.find("header .pill"), stateOf(watch), toneOf(watch, now));
    // Each blocked message has a row with its age and its reason.
    const inRows = blockedPartitions(watch).length > 0 && ["blocked", "paused"].includes(watch.state);
    const repeated = heldMessages(watch).some(({ message }) => watch.reason?.startsWith(`${message}: `));
    setText(this.find(".since"), inRows ? "" : `for ${elapsed(watch.since, now)}`);
    this.find(".reason").hidden = !watch.reason || inRows || repeated;
    setText(this.find(".reason"), watch.reason ?? "");
    const toggle = this.find(".toggle");
    setText(toggle, watch.paused ? "Resume" : "Pause");
    toggle.setAttribute("aria-label", `${toggle.textContent} ${watch.name}`);
    toggle.classList.toggle("primary", watch.paused);
    toggle.disabled = watch.state === "stopped" && !watch.paused;
  }

  showCatchUp(catchUp, now) {
    const box = this.find(".catch-up");
    box.hidden = !catchUp;
    if (!catchUp) return;
    const { set, active, switches, since, backlog, gaining_checks: gaining, needed_checks: needed } = catchUp;
    const peak = Math.max(catchUp.backlog_peak, backlog);
    const progress = box.querySelector("progress");
    progress.hidden = backlog === 0;
    progress.value = peak ? 1 - backlog / peak : 1;
    const notes = [
      backlog ? `${Math.floor(100 * progress.value)}% of the backlog done, ${whole.format(backlog)} of ${whole.format(peak)} to go` : "No backlog",
      gaining ? `gaining on the lag: check ${gaining} of ${needed} before a switch` : "",
      since ? `${count(switches, "switch", "switches")}, the last ${elapsed(since, now)} ago` : "",
    ];
    setText(box.querySelector("h3"), `Catch-up: ${set}`);
    setText(box.querySelector("p"), `Fresh messages go to ${active}, which is ${duration(catchUp.fresh_lag_seconds)} behind.`);
    setText(box.querySelector("small"), notes.filter(Boolean).join(" · "));
  }

  showFolder(folder) {
    const box = this.find(".folder");
    box.hidden = !folder;
    for (const part of this.element.querySelectorAll("[data-kafka-only]")) part.hidden = Boolean(folder);
    if (!folder) return;
    const waiting = folder.waiting ? `${count(folder.waiting, "file")} waiting, the oldest for ${duration(folder.waiting_seconds)}` : "No file is waiting";
    setText(box.querySelector("h3"), `Folder: ${folder.pattern}`);
    setText(box.querySelector("p"), folder.standby ? "Standing by." : `${waiting}.`);
    const notes = [`${count(folder.done, "file")} done`, `${whole.format(folder.failed)} failed`];
    if (folder.empty) notes.push(`${whole.format(folder.empty)} without a record`);
    if (folder.passed_over) notes.push(`${whole.format(folder.passed_over)} passed over: ${folder.passed_over_reasons}`);
    setText(box.querySelector("small"), notes.join(" · "));
  }

  showGroup({ group, partitions }) {
    const box = this.find(".group");
    box.hidden = !group?.others.length;
    if (box.hidden) return;
    setText(box.querySelector("h3"), group.name ? `Group: ${group.name}` : "Group");
    setText(box.querySelector("p"), `This launcher has ${count(partitions.length, "partition")}. The lag and the blocks of the others are on their own pages.`);
    setRows(box.querySelector("ul"), "member", group.others, (row, { name, partitions, share }) => {
      setText(row, `${name || "Another member"} has ${count(partitions, "partition")}${partitions && share ? `: ${share}` : ""}`);
    });
  }

  showFailures(watch, now) {
    const { failures, folder, partitions, counters, state } = watch;
    this.find(".failures").hidden = failures.length === 0;
    const holds = (f) => (folder ? state !== "running" : partitions.some((p) => place(p) === place(f) && p.blocked?.offset === f.offset));
    // A message that fails again and again is listed once, with its latest attempt.
    const message = (failure) => (folder ? failure.topic : `${place(failure)}-${failure.offset}`);
    const latest = failures.filter((failure) => failures.find((other) => message(other) === message(failure)) === failure);
    // The launcher drops a message's last failure only when each that it keeps is another's.
    const cutShort = latest.length === failures.length && counters.failures > failures.length;
    const notes = [`${cutShort ? "the latest " : ""}${count(latest.length, folder ? "file" : "message")}`];
    if (folder?.failed) notes.push(`${whole.format(folder.failed)} moved to the failed folder`);
    if (failures.length) notes.push(`${count(counters.failures, "failed try", "failed tries")} in all, the last ${elapsed(failures[0].time, now)} ago`);
    setText(this.find(".failures summary small"), notes.join(" · "));
    const sequel = (f) => {
      if (folder || partitions.some((p) => place(p) === place(f))) return "now over";
      return partitionsElsewhere(watch) ? "moved to another member" : "not on this launcher now";
    };
    setRows(this.find(".failures ol"), "failure", latest, (row, failure) => {
      setText(row.querySelector("code"), message(failure));
      const [outcome, tone] = OUTCOMES[failure.outcome] ?? [failure.outcome, "quiet"];
      setPill(row.querySelector(".pill"), ...(tone === "bad" && !holds(failure) ? [`${outcome}, ${sequel(failure)}`, "quiet"] : [outcome, tone]));
      setText(row.querySelector("small"), `${clock(failure.time)} · attempt ${failure.attempts} · code ${failure.code}`);
      setText(row.querySelector("p"), failure.reason);
    });
  }
}

// Asks the launcher, and keeps the page in step with its answers.

const POLL_INTERVAL = 2000;
const PATIENCE = 5000;
const ACTION_PATIENCE = 30000;
const USUAL_ADDRESS = "127.0.0.1:5015";
const URGENCY = ["bad", "warn", "quiet", "good"];

const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const cards = new Map();
const samples = new Map();
let sampledUntil = 0;
let lastAnswer = null;
let started, refusedAt; // of the launcher, and of its refused reload
let unconfirmed = null; // tells whether a change that got no answer has come about after all
let changes = 0; // an answer that was asked for before a change is out of date
let token = remembered((store) => store.getItem("token")) ?? "";

class TokenRefused extends Error {
  message = "the token is missing or wrong";
}

// remembered uses the tab's storage, which a browser may deny.
function remembered(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

// Routes are relative, so that the page works under a reverse proxy's prefix.
async function call(route, method = "GET", patience = PATIENCE) {
  // A header cannot carry every text, and such a text is nobody's token.
  const headers = token && !/[^!-~]/.test(token) ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(route, { method, headers, signal: AbortSignal.timeout(patience) }).catch((error) => {
    const what = error.name === "TimeoutError" ? `did not answer within ${patience / 1000} s` : "could not be reached";
    throw new Error(`the launcher ${what}${method === "GET" ? "" : ", so it is not known whether this was done"}`);
  });
  if (response.status === 401) throw new TokenRefused();
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error([refusal.error ?? `HTTP ${response.status}`, refusal.hint].filter(Boolean).join("; "));
}

// act asks about a message, or for a reload.
async function act(method, route, query) {
  try {
    return await call(`${route}?${new URLSearchParams(query)}`, method, ACTION_PATIENCE);
  } finally {
    refresh();
  }
}

async function reload() {
  byId("outcome").hidden = true;
  const earlier = refusedAt;
  try {
    await act("POST", "reload", {});
    announce("good", `Reloaded at ${clock(Date.now())}.`);
  } catch (error) {
    await refresh();
    // A refusal of the files has a place of its own, where it stays.
    if (refusedAt === earlier) announce("bad", `The launcher did not confirm the reload: ${error.message}`);
  }
}

async function refresh() {
  const before = changes;
  let report, history;
  try {
    [report, history] = await Promise.all([call("status"), call(`history?after=${sampledUntil}`)]);
  } catch (error) {
    if (before === changes) error instanceof TokenRefused ? askForToken() : showSilence();
    return;
  }
  addSamples(history);
  if (before === changes) show(report);
}

async function change(action, watch) {
  try {
    const report = await call(watch ? `${action}?watch=${encodeURIComponent(watch)}` : action, "POST");
    changes++;
    byId("refused").hidden = true;
    show(report);
  } catch (error) {
    if (error instanceof TokenRefused) return refresh(); // which finds out what may still be shown
    setText(byId("refused").firstElementChild, `The launcher did not confirm the ${action} of ${watch ?? "every watch"}: ${error.message}`);
    byId("refused").hidden = false;
    unconfirmed = ({ watches }) => action !== "run-now" && watches.every((other) => (watch && other.name !== watch) || other.paused === (action === "pause"));
  }
}

function addSamples(history) {
  for (const [name, fresh] of Object.entries(history)) {
    const end = fresh.at(-1).time;
    const kept = (samples.get(name) ?? []).filter((sample) => sample.time < fresh[0].time);
    samples.set(name, kept.concat(fresh).filter((sample) => sample.time >= end - SPANS.at(-1)));
    sampledUntil = end;
  }
}

function show(report) {
  const now = Date.parse(report.time);
  lastAnswer = Date.now();
  setView("status");
  showLauncher(report, now);
  showLimits(Boolean(report.limited));
  if (unconfirmed?.(report)) byId("refused").hidden = true;
  const [pause, resume, focused] = [byId("pause-all"), byId("resume-all"), document.activeElement];
  pause.disabled = report.watches.every((watch) => watch.paused);
  resume.disabled = !report.watches.some((watch) => watch.paused);
  if (focused.disabled && [pause, resume].includes(focused)) (focused === pause ? resume : pause).focus();
  pause.hidden = resume.hidden = report.watches.length < 2;
  byId("all").hidden = byId("reload").disabled = false;
  const first = cards.size === 0;
  arrangeCards(report.watches.map((watch) => watch.name));
  for (const watch of report.watches) cards.get(watch.name).show(watch, samples.get(watch.name) ?? [], now);
  showSummary(report, now);
  // The browser looked for the address's target before there was one.
  if (first) [...cards.values()].find(({ element }) => [element.id, encodeURI(element.id)].includes(location.hash.slice(1)))?.element.scrollIntoView();
}

function showLauncher({ host, started: latestStart, refused_reload: refused }, now) {
  setText(byId("host"), `${host} · up for ${elapsed(latestStart, now)}`);
  if (started && started !== latestStart) {
    setText(byId("restarted").firstElementChild, `The launcher was restarted at ${clock(latestStart)}. That ended any pause, and the counters began again.`);
    byId("restarted").hidden = false;
  }
  if (refused && refused.time !== refusedAt) dropGoodNews();
  [started, refusedAt] = [latestStart, refused?.time];
  const box = byId("refused-reload");
  box.hidden = !refused;
  if (!refused) return;
  setText(box.querySelector("h2"), `A reload was refused at ${dateAndClock(refused.time)}`);
  setText(box.querySelector(".reason"), refused.reason);
}

// showLimits sets the page up for a reader with or without the launcher's own token.
function showLimits(limited) {
  document.body.classList.toggle("limited", limited);
  byId("limited").hidden = !limited;
  const address = location.host === USUAL_ADDRESS ? "" : ` --address ${location.host}`;
  setText(byId("limited").querySelector("code"), `kafka-adapter status --link${address}`);
  if (!limited || !token) return;
  byId("stale-token").hidden = false;
  keepToken("");
}

// arrangeCards keeps the file's order, so that a button does not move from under the pointer.
function arrangeCards(names) {
  if (names.join() === [...cards.keys()].join()) return;
  const next = names.map((name) => [name, cards.get(name) ?? new WatchCard(name, change, act)]);
  cards.clear();
  for (const [name, card] of next) cards.set(name, card);
  byId("watches").replaceChildren(...next.map(([, card]) => card.element));
}

function summarise(watch, now) {
  const row = { watch, tone: toneOf(watch, now), why: reasonOf(watch) };
  if (isHampered(watch)) return { ...row, news: "needs a look" };
  if (isFailing(watch, now)) {
    const [failure] = watch.failures;
    return { ...row, tone: "warn", news: "has just had a failure", why: `failed ${elapsed(failure.time, now)} ago: ${failure.reason}` };
  }
  const lag = lagOf(watch);
  if (row.why || !lag) return row;
  if (watch.partitions.length === 0 && !watch.folder) return { ...row, why: "has no partitions on this launcher" };
  const rate = `${amount(samples.get(watch.name)?.at(-1)?.rate ?? 0)} bursts a second`;
  if (lag.messages === 0) return { ...row, why: `up to date${partitionsElsewhere(watch) ? " here" : ""}, ${rate}` };
  const behind = `${count(lag.messages, watch.folder ? "file" : "message")} waiting, ${duration(lag.seconds)} behind, ${rate}`;
  row.why = watch.catch_up?.backlog ? `catching up: ${behind}` : behind;
  return isLate(watch) ? { ...row, news: "is behind" } : row;
}

// shareOf says what the summary's figures leave out.
function shareOf(watch) {
  const elsewhere = partitionsElsewhere(watch);
  if (!elsewhere) return "";
  return `not shown: ${whole.format(elsewhere)} of ${count(elsewhere + watch.partitions.length, "partition")}, on ${count(watch.group.others.length, "other member")}`;
}

function headline(rows) {
  const { watch, tone, news } = rows[0];
  const alike = rows.filter((row) => row.tone === tone).length;
  if (tone === "good") return alike === 1 ? `${watch.name} is running` : `All ${alike} watches are running`;
  if (alike > 1) return `${alike} of ${rows.length} watches ${{ bad: "need attention", warn: "are paused, failing or behind", quiet: "are not ready" }[tone]}`;
  if (watch.state === "paused" && isBlocked(watch)) return `${watch.name} is blocked and paused`;
  return `${watch.name} ${news ?? { outage: "has an outage", stopped: "has stopped" }[watch.state] ?? `is ${watch.state}`}`;
}

function showSummary(report, now) {
  const rows = report.watches.map((watch) => summarise(watch, now));
  rows.sort((a, b) => URGENCY.indexOf(a.tone) - URGENCY.indexOf(b.tone));
  const summary = byId("summary");
  summary.dataset.tone = rows[0].tone;
  setText(summary.firstElementChild, headline(rows));
  document.title = `${headline(rows)} · kafka-adapter`;
  setRows(summary.lastElementChild, "summary-row", rows, (item, { watch, tone, why }) => {
    const [link, pill, reason] = item.children;
    item.dataset.tone = tone;
    link.href = `#watch-${watch.name}`;
    setText(link, watch.name);
    setPill(pill, stateOf(watch), tone);
    setText(reason, [why, shareOf(watch)].filter(Boolean).join("; "));
  });
}

function showSilence() {
  setView("silence");
  dropGoodNews();
  const age = lastAnswer ? `What you see is from ${clock(lastAnswer)}. ` : "";
  setText(byId("silence").lastElementChild, `${age}The page keeps trying.`);
  for (const button of document.querySelectorAll(".toggle, #all button")) button.disabled = true;
  document.title = "Not answering · kafka-adapter";
}

function keepToken(text) {
  token = text;
  remembered((store) => store.setItem("token", token));
}

function signIn(text) {
  keepToken(text.trim());
  byId("stale-token").hidden = true;
  changes++;
  refresh();
}

// followLink takes the token from a link of status --link, and out of the address bar. A browser sends no fragment to a server.
function followLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given === null) return;
  window.history.replaceState(null, "", location.pathname + location.search);
  signIn(given);
}

function askForToken() {
  setView("login");
  byId("wrong-token").hidden = !token;
  keepToken("");
  byId("token").focus();
  document.title = "kafka-adapter";
}

function setView(view) {
  byId("login").hidden = view !== "login";
  byId("silence").hidden = view !== "silence";
  document.body.classList.toggle("silent", view === "silence");
  main.hidden = view === "login" || !lastAnswer;
  if (main.hidden) byId("all").hidden = true;
}

async function poll() {
  try {
    if (byId("login").hidden) await refresh();
  } finally {
    setTimeout(poll, POLL_INTERVAL);
  }
}

for (const form of ["login", "limited"].map(byId)) {
  form.onsubmit = (event) => {
    event.preventDefault();
    signIn(form.querySelector("input").value);
    form.reset();
  };
}
byId("pause-all").onclick = () => confirm("Pause every watch of this launcher?") && change("pause");
byId("resume-all").onclick = () => change("resume");
byId("reload").onclick = () => confirm("Read the files again, and restart the watches that have changed?") && reload();
for (const banner of ["refused", "restarted", "outcome"].map(byId)) banner.lastElementChild.onclick = () => dismiss(banner);
// A hidden tab's timers are slowed down, so catch up when it is looked at again.
document.onvisibilitychange = () => !document.hidden && byId("login").hidden && refresh();
window.onhashchange = followLink;
followLink();
poll();

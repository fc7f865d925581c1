// What the buttons beside a message have in common.

// onAction runs one action of a button at a time, and shows its text or its error in result.
function onAction(button, result, action) {
  button.onclick = async (event) => {
    // The second click of a double click comes too late for the first to be still running.
    if (event.detail > 1 || button.ariaBusy) return;
    button.ariaBusy = "true"; // unlike disabled, this keeps the focus
    const text = await action().catch((error) => error.message);
    button.ariaBusy = null;
    result.hidden = !text;
    setText(result, text ?? "");
  };
}

const GOOD_NEWS_TIME = 5000;
let goodNewsTimer;

// announce tells the outcome of an action that has no place of its own on the page. Good news goes by itself.
function announce(tone, text) {
  const banner = document.getElementById("outcome");
  banner.dataset.tone = tone;
  setText(banner.firstElementChild, text);
  banner.hidden = false;
  clearTimeout(goodNewsTimer);
  goodNewsTimer = setTimeout(dropGoodNews, GOOD_NEWS_TIME);
}

function dropGoodNews() {
  const banner = document.getElementById("outcome");
  if (banner.dataset.tone === "good") dismiss(banner);
}

function dismiss(banner) {
  if (banner.contains(document.activeElement)) document.querySelector("#summary h2").focus({ preventScroll: true });
  banner.hidden = true;
}

async function toggleContent(pre, fetchMessage) {
  if (pre.hidden) setText(pre, describeMessage((await fetchMessage()).message));
  pre.hidden = !pre.hidden;
}

function describeMessage(m) {
  const data = (part, name) => (part[`${name}_base64`] ? `(base64) ${part[`${name}_base64`]}` : part[name] ?? "(null)");
  const headers = m.headers.map((field) => `${data(field, "key")}: ${data(field, "value")}`);
  return [data(m, "value"), "", `key: ${data(m, "key")}`, ...headers].join("\n");
}

// A watch's requests to HTTP services, by outcome.

const REQUEST_OUTCOMES = {
  done: "done", cached: "from the cache", throttled: "throttled", failed: "failed", bad: "with bad data", refused: "refused",
};

function showServices(element, services = []) {
  element.hidden = services.length === 0;
  setRows(element, "service", services, (row, service) => {
    const figures = Object.entries(REQUEST_OUTCOMES)
      .filter(([outcome]) => outcome === "done" || service[outcome] > 0)
      .map(([outcome, words]) => `${whole.format(service[outcome])} ${words}`);
    setText(row.querySelector("h3"), `Service ${service.name}`);
    setText(row.querySelector("p"), `Requests: ${figures.join(" · ")}`);
  });
}

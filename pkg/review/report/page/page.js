// The page itself. The address holds the filters, and both the controls and the results are drawn from it, so
// they agree after Back or a reload.

const peoplePerPage = 25;
const namespacesPerPage = 100;

const controls = {
  form: byId("filters", HTMLFormElement),
  views: [...byId("views", HTMLElement).querySelectorAll("input")],
  text: byId("text", HTMLInputElement),
  namespace: byId("namespace", HTMLSelectElement),
  only: byId("only", HTMLSelectElement),
  wide: byId("wide", HTMLInputElement),
  pagers: [...document.querySelectorAll("nav")],
};

/** @returns {Filters} */
function filtersInAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const known = (/** @type {string} */ key, /** @type {string[]} */ values) => values.find(value => value === address.get(key));
  return {
    view: known("view", Object.keys(views)) ?? "findings",
    text: address.get("text") ?? "",
    namespace: known("namespace", review.namespaces) ?? "",
    only: known("only", Object.keys(tests)) ?? "",
    wide: address.has("wide"),
    page: Math.max(0, Math.trunc(Number(address.get("page"))) - 1 || 0),
  };
}

/** @returns {Filters} */
function filtersInControls() {
  const { text, namespace, only, wide } = controls;
  const view = controls.views.find(radio => radio.checked)?.value ?? "findings";
  return { view, text: text.value, namespace: namespace.value, only: only.value, wide: wide.checked, page: 0 };
}

/**
 * Draws the buttons for one page of a list, and returns that page.
 * @template T
 * @param {T[]} all
 * @param {number} size
 * @param {Filters} filters
 */
function turnTo(all, size, filters) {
  const pages = Math.ceil(all.length / size);
  const page = Math.max(0, Math.min(filters.page, pages - 1));
  const shown = all.slice(page * size, (page + 1) * size);
  const [from, to, of] = [page * size + 1, page * size + shown.length, all.length].map(count => numbers.format(count));
  byId("count", HTMLElement).textContent = `${from}–${to} of ${of}`;
  for (const pager of controls.pagers) {
    pager.hidden = pages <= 1;
    for (const button of pager.querySelectorAll("button")) {
      const next = page + Number(button.value);
      const exists = next >= 0 && next < pages;
      button.setAttribute("aria-disabled", String(!exists)); // A disabled button would lose the focus.
      button.onclick = () => {
        if (!exists) return;
        go({ ...filters, page: next });
        if (pager.id === "bottom") byId("next", HTMLElement).focus();
      };
    }
  }
  return shown;
}

/**
 * @param {Match[]} matches
 * @param {Filters} filters
 */
function results(matches, filters) {
  for (const pager of controls.pagers) pager.hidden = true;
  if (matches.length === 0) return element("p", "quiet", "Nobody matches.");
  if (filters.view === "findings") return findingsList(matches, filters);
  if (filters.view === "namespaces" && !filters.namespace) return namespacesTable(turnTo(tallyNamespaces(matches), namespacesPerPage, filters), filters);
  return peopleTable(turnTo(matches, peoplePerPage, filters), filters);
}

function show() {
  const filters = filtersInAddress();
  for (const radio of controls.views) radio.checked = radio.value === filters.view;
  if (controls.text.value !== filters.text) controls.text.value = filters.text; // Setting it would interrupt an input method.
  controls.namespace.value = filters.namespace;
  controls.only.value = filters.only;
  controls.wide.checked = filters.wide;

  const { matches, wider, summary } = selectFor(filters);
  byId("widen", HTMLElement).hidden = wider.length === 0;
  byId("wider", HTMLElement).textContent =
    `Include cluster-wide roles, which apply in ${filters.namespace} too: ${counted(wider.length, "holder", "holders")}, ` +
    `of whom ${numbers.format(countOf(wider, tests.writes))} can write`;
  byId("summary", HTMLElement).textContent = summary;
  byId("results", HTMLElement).replaceChildren(results(matches, filters));
}

/**
 * @param {Filters} filters
 * @param {boolean} [replace] Make no new step for Back.
 */
function go(filters, replace) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(filters));
  show();
}

controls.namespace.append(...review.namespaces.map(name => new Option(name, name)));
controls.only.append(...Object.entries(tests).map(([key, { label }]) => new Option(label, key)));
controls.form.onsubmit = event => event.preventDefault();
// One search is one step for Back, however many letters it has.
controls.form.oninput = event => go(filtersInControls(), event.target === controls.text && filtersInAddress().text !== "");
byId("print", HTMLElement).onclick = () => print();
window.onhashchange = () => {
  show();
  // A link among the results is gone once it is followed, and the focus with it.
  if (document.activeElement === document.body) controls.views.find(radio => radio.checked)?.focus({ preventScroll: true });
};
byId("results", HTMLElement).onclick = event => {
  if (event.target instanceof HTMLAnchorElement) setTimeout(() => scrollTo(0, 0));
};
window.onpageshow = show;
window.onbeforeprint = () => byId("paper", HTMLElement).replaceChildren(paper(filtersInAddress()));
window.onafterprint = () => byId("paper", HTMLElement).replaceChildren();
show();

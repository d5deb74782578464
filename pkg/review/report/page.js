"use strict";

const byId = id => document.getElementById(id);
const { namespaces, people } = JSON.parse(byId("data").textContent);
const pageSize = 100;
const clusterWide = "(cluster-wide)";
const marks = { administrator: "★", neverEnds: "∞", endsSoon: "◔", unmanaged: "◇" };
const flags = Object.keys(marks);
const fold = parts => parts.filter(Boolean).join("\n").normalize("NFKC").toLowerCase();

for (const person of people) {
  person.access ??= [];
  person.words = fold([person.id, person.nickname, person.email, person.status, ...(person.groups ?? [])]);
  for (const entry of person.access) {
    entry.namespaces ??= [clusterWide];
    entry.unmanaged = entry.state === "Unmanaged" || entry.state === "Stale";
    entry.words = fold([entry.role, entry.why, entry.reason, entry.binding]);
  }
}

// Strings become text nodes, so nothing that a person wrote is ever parsed as HTML.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const until = entry => (entry.until ? entry.until.replace("T", " ").replace("Z", " UTC") : "never ends");
const roleName = entry => (entry.roleKind === "Role" ? "Role/" : "") + entry.role;

function why(entry) {
  if (entry.state === "Pending") return `${entry.why} (not bound yet)`;
  return entry.binding ? `${entry.why}: binding ${entry.binding}` : entry.why;
}

function chip(entry) {
  const set = flags.filter(flag => entry[flag]);
  const pending = entry.state === "Pending";
  const node = element("div", ["chip", ...set, pending ? "pending" : ""].join(" "),
    element("bdi", "", roleName(entry)), pending ? " (pending) " : " ", set.map(flag => marks[flag]).join(" "));
  node.title = [roleName(entry), why(entry), until(entry), entry.reason].filter(Boolean).join("\n");
  return node;
}

function about(person) {
  return [person.nickname, person.email].filter(Boolean).flatMap((text, i) => [i ? " · " : "", element("bdi", "", text)]);
}

function showDetails(person) {
  byId("name").replaceChildren(person.id);
  const facts = [person.status, person.groups && `Groups: ${person.groups.join(", ")}`, !person.access.length && "No access"];
  byId("about").replaceChildren(element("div", "", ...about(person)), facts.filter(Boolean).join(" · "));
  byId("entries").replaceChildren(...person.access.map(entry => element("tr", "",
    element("td", "", chip(entry)),
    ...[entry.namespaces.join(", "), why(entry), until(entry), entry.reason ?? ""].map(text => element("td", "", text)))));
  byId("problems").replaceChildren(...(person.problems ?? []).map(problem => element("li", "", problem)));
  byId("details").showModal();
}

function row({ person, entries }, columns) {
  const name = element("button", "", person.id);
  name.onclick = () => showDetails(person);
  const heading = element("th", "", name, element("span", "quiet", ...about(person)));
  heading.scope = "row";
  const notes = [
    person.administrator && element("div", "chip administrator", "★ Administrator"),
    person.status && person.status !== "Active" && element("div", "chip", person.status),
    person.problems && element("div", "chip", `Problems: ${person.problems.length}`),
  ];
  const cells = new Map(columns.map(column => [column, element("td")]));
  for (const entry of entries) {
    for (const namespace of entry.namespaces) cells.get(namespace)?.append(chip(entry));
  }
  return element("tr", "", heading, element("td", "", ...notes.filter(Boolean)), ...cells.values());
}

// select applies every filter to the same entry, so "prod" with "Ends soon" means access to prod that ends soon.
function select() {
  const words = fold([byId("text").value]).split(/\s+/).filter(Boolean);
  const place = fold([byId("namespace").value]).trim();
  const places = new Set(namespaces.filter(namespace => namespace.includes(place)));
  if (places.size > 0 || !place) places.add(clusterWide);
  const wanted = flags.filter(flag => byId(flag).checked);
  const matches = [];
  for (const person of people) {
    const rest = words.filter(word => !person.words.includes(word));
    const entries = person.access.filter(entry => wanted.every(flag => entry[flag]) &&
      rest.every(word => entry.words.includes(word)) && entry.namespaces.some(namespace => places.has(namespace)));
    if (entries.length > 0 || (!place && wanted.length + rest.length === 0)) matches.push({ person, entries });
  }
  return { matches, places };
}

let first = 0;

function show(from, size = pageSize) {
  first = from;
  const { matches, places } = select();
  const shown = matches.slice(first, first + size);
  const used = new Set(shown.flatMap(({ entries }) => entries.flatMap(entry => entry.namespaces)));
  const columns = [clusterWide, ...namespaces.filter(namespace => places.has(namespace) && used.has(namespace))];
  const matrix = byId("matrix");
  matrix.tHead.replaceChildren(element("tr", "", ...["Who", "Notes", ...columns].map(text => element("th", "", text))));
  matrix.tBodies[0].replaceChildren(...shown.map(match => row(match, columns)));
  byId("count").textContent = matches.length === 0 ? "Nobody matches." :
    `${first + 1}–${first + shown.length} of ${matches.length}` + (matches.length < people.length ? ` (${people.length} in all)` : "");
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + size >= matches.length;
  byId("scroller").scrollTop = 0;
}

for (const flag of flags) {
  byId(flag).parentNode.querySelector("b").textContent = people.filter(person => person.access.some(entry => entry[flag])).length;
}
byId("filters").oninput = () => show(0);
byId("previous").onclick = () => show(first - pageSize);
byId("next").onclick = () => show(first + pageSize);
window.onbeforeprint = () => show(0, Infinity);
window.onafterprint = () => show(0);
show(0);

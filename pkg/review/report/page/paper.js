// The printed review: everything that the filters select, as plain lines. A browser lays out thousands of
// those in seconds, and a table of that length in minutes.

// Past this many names of namespaces in all, each long list is printed once, at the end.
const mostPrintedNames = 50000;

/** @param {(string | false | undefined)[]} parts */
const line = (...parts) => element("p", "line", dotted(...parts));

/**
 * @param {Filters} filters
 * @param {number} wider How many hold a cluster-wide role that applies in the chosen namespace.
 */
function describe({ text, namespace, only, wide }, wider) {
  const left = `${counted(wider, "holder", "holders")} of a cluster-wide role, which applies there too`;
  return dotted(
    text && `Search: ${isolated(text)}`,
    namespace && `Namespace: ${namespace}, ${wide ? "with" : "without"} the ${left}`,
    only && `Only: ${tests[only].label}`,
  ) || "No filter.";
}

/**
 * @param {Match[]} matches
 * @param {string} namespace The chosen one, or "".
 */
function paperPeople(matches, namespace) {
  const total = matches.reduce((sum, { rows }) => rows.reduce((names, row) => names + row.where.names.length, sum), 0);
  /** @type {Map<Places, number>} */
  const lists = new Map();
  /** @param {Row} row */
  const placesOf = ({ clusterWide, where }) => {
    if (clusterWide) return "cluster-wide";
    if (namespace) return `in ${namespace}`;
    if (total <= mostPrintedNames || where.names.length <= mostNamespaces) return `in ${where.names.join(", ")}`;
    lists.set(where, lists.get(where) ?? lists.size + 1);
    return `in the ${numbers.format(where.names.length)} namespaces of list ${lists.get(where)}`;
  };

  const all = element("div", "");
  for (const { person, rows } of matches) {
    const about = dotted(...personMarks(person).map(mark => mark.text), ...factsOf(person));
    all.append(element("p", "who", element("b", "", isolated(person.id)), about && ` · ${about}`));
    for (const row of rows) {
      all.append(line(`${isolated(roleOf(row))} ${placesOf(row)}`, whyOf(row), row.until ? `until ${untilOf(row)}` : untilOf(row),
        row.reason && `reason: ${isolated(row.reason)}`, rowMarks(row).map(mark => mark.text).join(", "), row.pattern && `pattern ${row.pattern}`,
        row.administrator && row.path?.join("; ")));
    }
    if (rows.length === 0) all.append(line("No access"));
    if (person.problems) all.append(line(`Gives nothing: ${person.problems.join("; ")}`));
  }
  if (lists.size > 0) all.append(element("h2", "", "Lists of namespaces"));
  for (const [where, number] of lists) all.append(line(`List ${number}: ${where.names.join(", ")}`));
  return all;
}

/** @param {Match[]} matches */
function paperPassedOver(matches) {
  const passed = [...new Set(matches.flatMap(({ person }) => person.passed))];
  return passed.length > 0 && element("div", "", element("h2", "", "What patterns pass over"),
    ...passed.map(one => line(passedText(one), one.path?.join("; "))));
}

/** @param {Filters} filters */
function paper(filters) {
  const { matches, wider, summary } = selectFor(filters);
  const isTally = filters.view === "namespaces" && !filters.namespace;
  const overview = filters.view === "findings" ? findingsList(matches, filters) : isTally && namespacesTable(tallyNamespaces(matches), filters);
  return element("div", "",
    element("h2", "", views[filters.view].title), element("p", "", describe(filters, wider.length)), element("p", "", isTally ? census(matches) : summary),
    overview, overview && element("h2", "", "Who holds what"),
    paperPeople(matches, filters.namespace), !filters.namespace && paperPassedOver(matches));
}

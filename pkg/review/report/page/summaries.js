// The views: what each selects, and how it sums that up.

/**
 * @typedef {object} View
 * @property {string} title
 * @property {Pick<Test, "row" | "person">} [test]
 * @property {(match: Match) => string} [order] A key to sort by. People of one key stay in order.
 * @property {(matches: Match[]) => string} summary
 */

/**
 * @param {Match[]} matches
 * @param {Pick<Test, "row" | "person">} test
 */
const countOf = (matches, test) => narrow(matches, test).length;

/** @param {Match[]} matches */
function census(matches) {
  const users = countOf(matches, { person: isUser });
  return `${counted(users, "User", "Users")} and ${counted(matches.length - users, "other subject", "other subjects")}.`;
}

/**
 * @param {Match[]} matches
 * @param {string} namespace
 */
function holdersIn(matches, namespace) {
  const holders = countOf(matches, { row: row => row.inForce });
  return `${counted(holders, "holds", "hold")} a role in ${namespace}. Of them, ${numbers.format(countOf(matches, tests.writes))} can write ` +
    `and ${numbers.format(countOf(matches, tests.secrets))} can read Secrets.` +
    (holders < matches.length ? ` ${counted(matches.length - holders, "more has", "more have")} one that is not in force.` : "");
}

/** @param {Row} row */
const inSteps = row => (row.path?.length ?? 0) > 1;

/** @type {Record<string, View>} */
const views = {
  findings: { title: "Findings", summary: census },
  administrators: {
    title: "Administrators", test: tests.administrator,
    summary: matches => `${counted(matches.length, "is an administrator", "are administrators")}, ` +
      `${matches.filter(({ rows }) => rows.every(inSteps)).length} of them only in steps.`,
  },
  namespaces: {
    title: "By namespace", order: ({ rows }) => (rows.some(row => tests.writes.row?.(row)) ? "0" : "1"),
    summary: () => "How many hold a role in each namespace. Choose one to see who.",
  },
  people: { title: "By person", summary: census },
  ending: {
    title: "Ending soon", test: tests.endsSoon, order: ({ rows }) => rows.map(row => row.until ?? "").sort()[0],
    summary: matches => `${counted(matches.length, "has", "have")} access that ends soon. The earliest is first.`,
  },
  unused: {
    title: "Unused", test: { person: person => tests.idle.person?.(person) || tests.unknown.person?.(person) },
    order: ({ person: { signIn } }) => (signIn?.use === "idle" ? `0${signIn.lastSignIn ?? ""}` : "1"),
    summary: matches => `${counted(countOf(matches, tests.idle), "User holds", "Users hold")} a role that goes unused. ` +
      `For ${numbers.format(countOf(matches, tests.unknown))} more, use is unknown: Roster cannot see it.`,
  },
};

/** @param {Filters} filters */
function selectFor(filters) {
  const { test, order, summary } = views[filters.view];
  const { matches, wider } = select(filters, test);
  const keyed = order && matches.map(match => ({ match, key: order(match) })).sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
  const place = filters.namespace && !test ? holdersIn(matches, filters.namespace) : undefined;
  return { matches: keyed?.map(({ match }) => match) ?? matches, wider, summary: place ?? summary(matches) };
}

// How many people a finding names.
const mostNamed = 8;

/**
 * @param {Match[]} matches
 * @param {Filters} filters
 */
function findingsList(matches, filters) {
  const list = element("ul", "findings");
  const clean = [];
  for (const [only, test] of Object.entries(tests).filter(([, { advice }]) => advice)) {
    const ids = narrow(matches, test).map(({ person }) => isolated(person.id));
    if (ids.length === 0) {
      clean.push(test.label[0].toLowerCase() + test.label.slice(1));
      continue;
    }
    const view = Object.keys(views).find(name => views[name].test === test);
    const named = ids.slice(0, mostNamed).join(", ") + (ids.length > mostNamed ? ` and ${numbers.format(ids.length - mostNamed)} more` : "");
    list.append(element("li", test.grave ? "grave" : "", element("b", "", numbers.format(ids.length)), element("div", "",
      element("h2", "", link({ ...filters, ...(view ? { view } : { view: "people", only }) }, test.label)),
      element("p", "", test.advice), element("p", "quiet", named))));
  }
  return element("div", "", list, clean.length > 0 && element("p", "quiet", `None found among these: ${clean.join("; ")}.`));
}

/** @typedef {{name: string, counts: number[]}} Tally The name is "" for cluster-wide. */

/** @type {((row: Row) => boolean | undefined)[]} What each of a Tally's counts is of. */
const tallied = [() => true, row => row.writes, row => row.readsSecrets];

/**
 * Counts the holders of each namespace. People whose rows are in the same places are counted together.
 * @param {Match[]} matches
 * @returns {Tally[]}
 */
function tallyNamespaces(matches) {
  const tallies = ["", ...review.namespaces].map(name => ({ name, counts: tallied.map(() => 0) }));
  const lastCounted = new Int32Array(tallies.length);
  let turn = 0;
  tallied.forEach((counts, column) => {
    /** @type {Map<string, {rows: Row[], people: number}>} */
    const alike = new Map();
    for (const match of matches) {
      const rows = match.rows.filter(row => row.inForce && counts(row));
      const key = rows.map(row => row.places).join();
      alike.set(key, { rows, people: (alike.get(key)?.people ?? 0) + 1 });
    }
    for (const { rows, people } of alike.values()) {
      turn++;
      for (const row of rows) {
        for (const i of row.clusterWide ? [-1] : row.where.indexes) {
          if (lastCounted[i + 1] !== turn) tallies[i + 1].counts[column] += people;
          lastCounted[i + 1] = turn;
        }
      }
    }
  });
  return tallies.filter(({ counts }) => counts[0] > 0);
}

/**
 * @param {Tally[]} tallies
 * @param {Filters} filters
 */
function namespacesTable(tallies, filters) {
  const lines = tallies.map(({ name, counts }) => element("tr", "",
    Object.assign(element("th", "", name ? link({ ...filters, namespace: name, page: 0 }, name) : "Cluster-wide, so in each as well"), { scope: "row" }),
    ...counts.map(count => element("td", "", numbers.format(count)))));
  return table("places", ["Namespace", "Hold a role", "Can write", "Read Secrets"], [element("tbody", "", ...lines)]);
}

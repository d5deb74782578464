// What the filters select.

/**
 * @typedef {object} Filters The page's whole state. It lives in the address, after the #.
 * @property {string} view
 * @property {string} text
 * @property {string} namespace
 * @property {string} only A key of tests, or "".
 * @property {boolean} wide With a namespace, whether cluster-wide roles count.
 * @property {number} page From 0.
 */

/** @typedef {{person: Person, rows: Row[]}} Match */

/**
 * @typedef {object} Test
 * @property {string} label
 * @property {string} [advice] Makes the test a finding.
 * @property {boolean} [grave]
 * @property {(row: Row) => boolean | undefined} [row]
 * @property {(person: Person) => boolean | undefined} [person]
 */

/** @param {Person} person */
const isUser = person => person.kind === "RosterUser";
/** @param {Person} person */
const holdsAccess = person => person.rows.some(row => row.inForce || row.remote);

/** @type {Record<string, Test>} In the order of the findings. */
const tests = {
  administrator: {
    label: "Administrators", grave: true, row: row => row.administrator,
    advice: "They are cluster-admin, or can make themselves so. Each has the steps beside it.",
  },
  everyone: {
    label: "Groups that take in everyone", grave: true, person: person => person.everyone, row: row => row.inForce,
    advice: "A binding gives a role to all ServiceAccounts of a namespace or the cluster, or to anyone who connects.",
  },
  stale: {
    label: "Access that should be gone", grave: true, row: row => row.state === "Stale",
    advice: "No grant gives it, and the controller has not removed it yet.",
  },
  unconfirmed: {
    label: "Changes that a member cluster has not confirmed", grave: true, person: person => person.unconfirmed !== undefined,
    advice: "Access that was taken away may remain there. Run: kubectl roster cluster list",
  },
  passwordAlone: {
    label: "No second factor", grave: true, person: person => person.signIn?.secondFactor === "no" && holdsAccess(person),
    advice: "They hold a role, and a password alone signs them in.",
  },
  waiting: {
    label: "Bindings that give nothing yet", row: row => row.state === "Dormant" || row.state === "NoRole",
    advice: "They name an account or a role that does not exist, and take effect when it does. A new hire inherits a leaver's.",
  },
  handMade: {
    label: "Users with bindings made by hand", person: isUser, row: row => row.state === "Unmanaged",
    advice: "No grant stands behind these, so removing a grant or a membership does not end them.",
  },
  idle: {
    label: "Unused access", person: person => person.signIn?.use === "idle" && holdsAccess(person),
    advice: "They hold a role, and have not signed in or had a valid token from Roster for a long time.",
  },
  unknown: {
    label: "Use that cannot be seen", person: person => person.signIn?.use === "unknown" && holdsAccess(person),
    advice: "They have a token that needs no sign-in, and Roster does not see its use. Ask them, or read the cluster's audit log.",
  },
  longLived: {
    label: "Long-lived credentials", person: person => person.signIn?.longLived !== undefined,
    advice: "These keep working with no new sign-in.",
  },
  endsSoon: { label: "Access that ends soon", row: row => row.endsSoon, advice: "Renew it, or let it end." },
  standing: {
    label: "Write access that never ends", person: isUser, row: row => row.writes && row.neverEnds,
    advice: "Only a review like this one will take it away.",
  },
  pending: { label: "Grants not bound yet", row: row => row.state === "Pending", advice: "The controller has not put them in force." },
  problems: {
    label: "Grants that give nothing", person: person => person.problems !== undefined,
    advice: "They name a role, a namespace or a Group that does not exist, or reach too far.",
  },
  passedOver: {
    label: "Patterns that were held back", person: person => person.passed.some(passed => passed.path),
    advice: "A glob or selector passes over a namespace where the role would make an administrator.",
  },
  remote: { label: "Roles in member clusters", row: row => row.remote },
  writes: { label: "Roles that write", row: row => row.writes && row.inForce },
  secrets: { label: "Roles that read Secrets", row: row => row.readsSecrets && row.inForce },
  pattern: { label: "Patterns, which cover future namespaces", row: row => row.pattern !== undefined },
  neverEnds: { label: "Access that never ends", row: row => row.neverEnds },
  others: { label: "Workloads and outside identities", person: person => !isUser(person) },
};

/**
 * Keeps the people, and of their rows those, that pass. Every test applies to the same row, so "prod" with
 * "ends soon" means access to prod that ends soon.
 * @param {Match[]} matches
 * @param {Pick<Test, "row" | "person">} [test]
 * @returns {Match[]}
 */
function narrow(matches, test) {
  const { row, person } = test ?? {};
  const people = person ? matches.filter(match => person(match.person)) : matches;
  return row ? people.map(match => ({ person: match.person, rows: match.rows.filter(row) })).filter(match => match.rows.length > 0) : people;
}

/**
 * Each word must start a word of the person or of the row, or be the whole name of one of its namespaces.
 * @param {string} text
 */
function search(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean).map(typed => ({ typed, folded: fold(typed) || typed }));
  /** @type {Match[]} */
  const matches = [];
  for (const person of review.people) {
    const rest = words.filter(word => !person.words.includes(word.folded));
    const rows = person.rows.filter(row => rest.every(word => row.words.includes(word.folded) || row.where.has.has(word.typed)));
    if (rest.length === 0 || rows.length > 0) matches.push({ person, rows });
  }
  return matches;
}

/**
 * Returns what the filters select, and those whose cluster-wide roles apply in the chosen namespace too.
 * @param {Filters} filters
 * @param {Pick<Test, "row" | "person">} [test] The view's own.
 */
function select({ text, namespace, only, wide }, test) {
  const all = narrow(narrow(search(text), tests[only]), test);
  if (!namespace) return { matches: all, wider: [] };
  return {
    matches: narrow(all, { row: row => row.where.has.has(namespace) || wide && row.clusterWide }),
    wider: narrow(all, { row: row => row.clusterWide && row.inForce }),
  };
}

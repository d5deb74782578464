// The words and small elements that the screen and the paper share.

/**
 * Strings become text nodes, so nothing that a person wrote is ever parsed as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string | false | undefined)[]} children
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @param {Partial<Filters>} filters */
function addressOf({ view, text, namespace, only, wide, page }) {
  const all = { view, text, namespace, only, wide: wide ? "yes" : "", page: page ? String(page + 1) : "" };
  return `#${new URLSearchParams(Object.entries(all).flatMap(([key, value]) => (value ? [[key, value]] : [])))}`;
}

/**
 * @param {Partial<Filters>} filters
 * @param {string} text
 */
function link(filters, text) {
  const node = element("a", "", text);
  node.href = addressOf(filters);
  return node;
}

const numbers = new Intl.NumberFormat("en");

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
const counted = (count, one, many) => `${numbers.format(count)} ${count === 1 ? one : many}`;

/** @param {(string | false | undefined)[]} parts */
const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/**
 * Keeps right-to-left text from reordering what stands beside it.
 * @param {string | undefined} text
 */
const isolated = text => text && (/\P{ASCII}/u.test(text) ? `\u2068${text}\u2069` : text);

/** @param {string} time As in 2030-01-01T17:00:00Z. */
const moment = time => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

/** @param {Row} row */
const roleOf = row => (row.roleKind === "Role" ? `Role/${row.role}` : row.role);

/** @param {Row} row */
const whyOf = row => (row.binding ? `${row.why}: binding ${row.binding}` : row.why);

/** @param {Row} row */
function untilOf(row) {
  if (row.state === "Dormant" || row.state === "NoRole") return "not in force";
  return row.until ? moment(row.until) : "never ends";
}

/** @typedef {{text: string, tone: "" | "notice" | "alarm"}} Mark */

/**
 * @param {[unknown, string, Mark["tone"]][]} all Each is a condition, a text and a tone.
 * @returns {Mark[]}
 */
const marks = all => all.filter(([applies]) => applies).map(([, text, tone]) => ({ text, tone }));

/** @param {Row} row */
const rowMarks = row => marks([
  [row.administrator, "administrator", "alarm"],
  [row.reads && !row.writes && !row.requests, "reads only", ""],
  [row.requests && !row.writes, "asks or approves", ""],
  [row.writes, "writes", "notice"],
  [row.readsSecrets, "reads Secrets", "notice"],
  [row.state === "Pending", "not bound yet", ""],
  [row.state === "Stale", "should be gone", "alarm"],
  [row.state === "Confirmed", "member cluster", ""],
  [row.state === "Unconfirmed", "member cluster, not confirmed", "notice"],
  [row.state === "Dormant", "no such account", ""],
  [row.state === "NoRole", "no such role", ""],
]);

/** @type {Record<string, string>} */
const statusWords = { NoUser: "no such User", NoAccount: "no account", ServiceAccountConflict: "name taken" };

/** @param {Person} person */
const personMarks = ({ status = "Active", signIn, unconfirmed }) => marks([
  [unconfirmed, `not confirmed by ${unconfirmed?.join(", ")}`, "alarm"],
  [status !== "Active", statusWords[status] ?? status, "notice"],
  [signIn?.secondFactor === "no", "no second factor", "alarm"],
  [signIn?.use === "idle", "unused", "notice"],
  [signIn?.use === "unknown", "use unknown", ""],
]);

/**
 * Returns a line for each thing that is known of a person, besides the name.
 * @param {Person} person
 */
function factsOf({ nickname, email, groups, signIn }) {
  return [
    isolated(nickname),
    isolated(email),
    groups && `Groups: ${groups.join(", ")}`,
    signIn?.ways && `Signs in with: ${signIn.ways.join(", ")}`,
    signIn && `Last seen: ${signIn.lastSeen}`,
    signIn?.invite,
    signIn?.longLived && `Long-lived: ${signIn.longLived.join("; ")}`,
  ].filter(fact => typeof fact === "string").filter(Boolean);
}

/** @param {PassedOver} passed */
const passedText = ({ why, role, namespaces, path }) =>
  `${why}: ${role} in ${namespaces.join(", ")} (${path ? "it would make an administrator" : "protected"})`;

// The table of people on the screen.

// Longer lists are folded, so that one person fits a phone.
const mostNamespaces = 6;
const mostRows = 5;

/** @param {Mark[]} all */
const chips = all => element("div", "", ...all.map(({ text, tone }) => element("span", `chip ${tone}`, text)));

/**
 * @param {string} summary
 * @param {(Node | string | false | undefined)[]} content
 */
const folded = (summary, ...content) => element("details", "", element("summary", "", summary), ...content);

/** @param {string[]} path */
const steps = path => element("ol", "", ...path.map(step => element("li", "", step)));

/**
 * @param {string} label
 * @param {(Node | string | false | undefined)[]} content
 */
function labelled(label, ...content) {
  const cell = element("td", "", ...content);
  cell.dataset.label = label;
  return cell;
}

/**
 * Returns a line of the table that belongs to the one above.
 * @param {Node} content
 */
function aside(content) {
  const cell = element("td", "", content);
  cell.colSpan = 4;
  return element("tr", "aside", cell);
}

/**
 * @param {Row} row
 * @param {string} namespace The chosen one, or "".
 */
function whereOf({ clusterWide, where: { names } }, namespace) {
  if (clusterWide) return "cluster-wide";
  if (namespace && names.length > 1) return `${namespace} and ${counted(names.length - 1, "other", "others")}`;
  return names.length > mostNamespaces ? folded(counted(names.length, "namespace", "namespaces"), names.join(", ")) : names.join(", ");
}

/**
 * @param {Row} row
 * @param {Filters} filters
 */
function rowLines(row, { namespace, view, only }) {
  const lines = [element("tr", "",
    element("td", "role", element("div", "", isolated(roleOf(row))), chips(rowMarks(row))),
    labelled("Where", whereOf(row, namespace), row.pattern && element("div", "quiet", `Pattern ${row.pattern}: covers future namespaces`)),
    labelled("Why", whyOf(row), row.reason && element("div", "quiet", isolated(row.reason))),
    labelled("Until", untilOf(row), row.endsSoon && chips([{ text: "ends soon", tone: "notice" }])))];
  if (row.administrator && row.path && !(row.role === "cluster-admin" && row.clusterWide)) {
    const asked = view === "administrators" || only === "administrator";
    lines.push(aside(asked ? steps(row.path) : folded("How this makes an administrator", steps(row.path))));
  }
  return lines;
}

/** @param {Person} person */
function remarks({ problems, passed }) {
  const count = passed.reduce((sum, { namespaces }) => sum + namespaces.length, 0);
  const list = (/** @type {string[]} */ texts) => texts.map(text => element("p", "", text));
  return [
    problems && (problems.length === 1 ? element("p", "", `Gives nothing: ${problems[0]}`) : folded(`${problems.length} things give nothing`, ...list(problems))),
    count > 0 && folded(`Patterns pass over ${counted(count, "namespace", "namespaces")}`,
      ...passed.flatMap(one => [element("p", "", passedText(one)), one.path && steps(one.path)])),
  ].flatMap(remark => (remark ? [aside(remark)] : []));
}

/**
 * @param {Match} match
 * @param {Filters} filters
 * @param {boolean} [whole] Show every row, however many.
 * @returns {HTMLTableSectionElement}
 */
function personLines(match, filters, whole) {
  const { person, rows } = match;
  const shown = whole || rows.length <= mostRows + 1 ? rows : rows.slice(0, mostRows);
  const lines = shown.flatMap(row => rowLines(row, filters));
  if (rows.length === 0) lines.push(element("tr", "", Object.assign(element("td", "role quiet", "No access"), { colSpan: 4 })));
  if (whole || shown.length < rows.length) {
    const more = element("button", "more", whole ? "Show fewer" : `Show all ${rows.length} roles`);
    more.onclick = () => {
      const other = personLines(match, filters, !whole);
      body.replaceWith(other);
      other.querySelector("button")?.focus({ preventScroll: !whole });
    };
    lines.push(aside(more));
  }
  if (!filters.namespace) lines.push(...remarks(person));

  const heading = element("th", "", element("b", "", isolated(person.id)), chips(personMarks(person)),
    ...factsOf(person).map(fact => element("div", "quiet", fact)));
  lines[0].prepend(Object.assign(heading, { scope: "rowgroup", rowSpan: lines.length + 1 }));
  // The last line takes up the height that the heading needs, so that the others stay together.
  const body = element("tbody", "", ...lines, element("tr", "rest"));
  return body;
}

/**
 * @param {string} className
 * @param {string[]} headings
 * @param {Node[]} bodies
 */
function table(className, headings, bodies) {
  const cells = headings.map(heading => Object.assign(element("th", "", heading), { scope: "col" }));
  return element("table", className, element("thead", "", element("tr", "", ...cells)), ...bodies);
}

/**
 * @param {Match[]} matches
 * @param {Filters} filters
 */
const peopleTable = (matches, filters) =>
  table("people", ["Who", "Role", "Where", "Why", "Until"], matches.map(match => personLines(match, filters)));

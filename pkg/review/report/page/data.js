"use strict";
// The review's data, as html.go writes it, and what the other scripts add to it once.

/**
 * @typedef {object} StoredRow One role, held for one reason, in one or more places.
 * @property {string} roleKind
 * @property {string} role
 * @property {number} places An index into Data.places.
 * @property {"Bound" | "Pending" | "Stale" | "Unmanaged" | "Dormant" | "NoRole" | "Confirmed" | "Unconfirmed"} state
 * The last two are in a member cluster, and have one place, such as "prod: web,shop".
 * @property {string} why
 * @property {string} [binding]
 * @property {string} [pattern]
 * @property {string} [reason]
 * @property {string} [until]
 * @property {boolean} [reads]
 * @property {boolean} [writes]
 * @property {boolean} [readsSecrets]
 * @property {boolean} [requests]
 * @property {boolean} [administrator]
 * @property {boolean} [neverEnds]
 * @property {boolean} [endsSoon]
 * @property {string[]} [path]
 */

/** @typedef {{why: string, role: string, namespaces: string[], path?: string[]}} PassedOver */

/**
 * @typedef {object} SignIn
 * @property {"used" | "idle" | "unknown" | "new"} use
 * @property {string} lastSeen
 * @property {string} [lastSignIn]
 * @property {string[]} [ways]
 * @property {string} [invite]
 * @property {"yes" | "no" | "provider"} [secondFactor]
 * @property {string[]} [longLived]
 */

/**
 * @typedef {object} StoredPerson Any subject: a person, a bot, a ServiceAccount or a group.
 * @property {string} id
 * @property {string} kind
 * @property {string} [nickname]
 * @property {string} [email]
 * @property {string} [status]
 * @property {string[]} [groups]
 * @property {string[]} [problems]
 * @property {string[]} [unconfirmed] Member clusters.
 * @property {SignIn} [signIn]
 * @property {boolean} [everyone] Set for a group that takes in people whom nobody named.
 * @property {number[]} [access] Indexes into Data.rows.
 * @property {number[]} [passedOver] Indexes into Data.passedOver.
 */

/**
 * @typedef {object} Data
 * @property {string[]} namespaces
 * @property {(string[] | null)[]} places Null stands for cluster-wide.
 * @property {StoredRow[]} rows
 * @property {PassedOver[]} passedOver
 * @property {StoredPerson[]} people
 */

/** @typedef {{names: string[], has: Set<string>, indexes: number[]}} Places Empty for cluster-wide. */
/** @typedef {StoredRow & {where: Places, clusterWide: boolean, inForce: boolean, remote: boolean, words: string}} Row */
/** @typedef {StoredPerson & {rows: Row[], passed: PassedOver[], words: string}} Person */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function byId(id, type) {
  const node = document.getElementById(id);
  if (!(node instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return node;
}

// Letters that Unicode does not take apart, and that people type as these.
const plainLetters = new Map(Object.entries({ ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ" }));
// These scripts put no spaces between words, so a search may start at any character.
const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/gu;

/**
 * Returns the text's words without case or accents, each after one space. A search for a folded text
 * therefore matches only at the start of a word.
 * @param {(string | undefined)[]} parts
 */
function fold(...parts) {
  const plain = parts.join(" ").toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "")
    .replace(/\P{ASCII}/gu, letter => plainLetters.get(letter) ?? letter).replace(unspaced, " $& ");
  return (plain.match(/[\p{L}\p{M}\p{N}]+|\*/gu) ?? []).map(word => ` ${word}`).join("");
}

/** @param {StoredRow} row */
const isRemote = row => row.state === "Confirmed" || row.state === "Unconfirmed";

/** @param {Data} data */
function load(data) {
  const order = new Map(data.namespaces.map((name, i) => [name, i]));
  const places = data.places.map(names => ({
    names: names ?? [], has: new Set(names), indexes: (names ?? []).flatMap(name => order.get(name) ?? []),
  }));
  /** @type {Row[]} */
  const rows = data.rows.map(row => ({
    ...row,
    where: places[row.places],
    clusterWide: places[row.places].names.length === 0,
    inForce: ["Bound", "Stale", "Unmanaged"].includes(row.state),
    remote: isRemote(row),
    words: fold(row.role, row.why, row.reason, row.binding, row.pattern, isRemote(row) ? places[row.places].names[0] : ""),
  }));
  /** @type {Person[]} */
  const people = data.people.map(person => ({
    ...person,
    rows: (person.access ?? []).map(i => rows[i]),
    passed: (person.passedOver ?? []).map(i => data.passedOver[i]),
    words: fold(person.id, person.nickname, person.email, person.status, ...(person.groups ?? [])),
  }));
  return { namespaces: data.namespaces, people };
}

const review = load(JSON.parse(byId("data", HTMLScriptElement).text));

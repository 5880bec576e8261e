// Searching entities, and one entity with its golden record and members.

import { counted, empty, entityLink, h, label, line, value } from "./dom.js";
import { pace } from "./pace.js";
import { call, decide } from "./server.js";

const TYPING_MILLISECONDS = 250;

const input = h("input", { type: "search", maxLength: 200, ariaLabel: "Search entities" });
const results = h("div.stack", { ariaLive: "polite" });
let typingTimer;

input.placeholder = "Search by words, key or entity id";
input.oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, TYPING_MILLISECONDS);
};

const result = ({ id, fields, member_count: count }) =>
  h("li", entityLink(id, line(fields), h(count > 1 ? "span.pill" : "span.muted.small.number", counted(count, "record"))));

function listing({ entities, limit }, text) {
  if (!entities.length) return [empty("No entity found", h("p.muted", "Try fewer words, or another spelling."))];
  let summary = counted(entities.length, "entity", "entities");
  if (entities.length >= limit) summary = `The first ${limit}. Add a word to narrow the search.`;
  if (!text) summary = "An entity is one real thing, with all the records that describe it. These are the largest.";
  return [h("p.muted", summary), h("ul.card.results", entities.map(result))];
}

async function search() {
  const text = input.value.trim();
  const failure = (error) => [empty("The search failed", h("p.muted", error.message))];
  const shown = await call("api/search", { text }).then((found) => listing(found, text), failure);
  if (text === input.value.trim()) results.replaceChildren(...shown);
}

addEventListener("applied", search);

/** Results are fetched again on coming back to them, but never shift under the reader. */
export function searchView() {
  search();
  return { element: h("div.stack", input, results), refresh() {} };
}

function goldenRow(field, { fields, provenance, conflicts, members: keys }) {
  const others = (conflicts[field] ?? []).map((other) =>
    h("div.contradicts", value(other.value), h("span.muted.small", ` in ${counted(other.count, "record")}`)),
  );
  return h(
    "tr",
    h("th", { scope: "row" }, label(field)),
    h("td", value(fields[field])),
    h("td.muted.small.value", provenance[field] ?? (fields[field] && keys[0])),
    h("td", others),
  );
}

function golden(entity) {
  const headings = ["Field", "Value", "From record", "Contradicted by"].map((heading) => h("th", heading));
  const rows = Object.keys(entity.fields).map((field) => goldenRow(field, entity));
  return h("table.golden", h("thead", h("tr", headings)), h("tbody", rows));
}

function memberCell(field, { fields, changes }) {
  const change = changes.find((one) => one.field === field);
  return h("td", value(fields[field]), change && h("div.muted.small", "was ", value(change.original)));
}

function members({ records, member_count: count }, takeOut) {
  const repeatsKey = (field) => records.every((record) => record.fields[field] === record.key);
  const fields = [...new Set(records.flatMap((record) => Object.keys(record.fields)))].filter((f) => !repeatsKey(f));
  const button = ({ key }) => h("button", { onclick: () => takeOut(key), ariaLabel: `Take out ${key}` }, "Take out");
  const row = (record) =>
    h(
      "tr",
      count > 1 && h("td", button(record)),
      h("th", { scope: "row" }, value(record.key)),
      fields.map((field) => memberCell(field, record)),
    );
  const headings = [count > 1 && h("td"), ["Record", ...fields].map((heading) => h("th", heading))];
  return h(
    "section.card.stack",
    h("h2", count > records.length ? `The first ${records.length} of its ${counted(count, "record")}` : "Its records"),
    h("div.scroll", { tabIndex: 0 }, h("table.members", h("thead", h("tr", headings)), h("tbody", records.map(row)))),
  );
}

function lineage({ id, retired, split_from: parent, member_count: count }) {
  return h(
    "p.muted",
    `Entity ${id}, made from ${counted(count, "record")}.`,
    retired && ` ${retired} was merged into it.`,
    parent && [" It was split from ", entityLink(parent, parent), "."],
  );
}

export function entityView(id) {
  const [banner, body] = [h("div.card.banner", { role: "status", hidden: true }), h("div.stack")];
  const takenOut = []; // {key, undo}, the latest last.
  let stayer; // The id may leave with a member that is taken out, so the view then follows one that stays.
  let drawn;

  const pacing = pace(body);

  const change = (action) => pacing.act(() => action().then(announce));

  async function announce() {
    const undoButton = h("button", { onclick: undo }, "Undo", h("kbd", { ariaHidden: "true" }, "U"));
    const said = h("p", "Record ", h("strong.value", takenOut.at(-1)?.key), " is kept apart from this entity from now on.");
    banner.replaceChildren(said, undoButton);
    banner.hidden = !takenOut.length;
    await refresh();
  }

  const takeOut = (key) =>
    change(async () => {
      if (takenOut.some((one) => one.key === key)) return; // A stream has yet to show that it is out.
      const { decisions, undo } = await call("api/detach", { key });
      await decide(decisions);
      takenOut.push({ key, undo });
      stayer = JSON.parse(drawn).members.find((member) => member !== key);
    });

  const undo = () =>
    change(async () => {
      await decide(takenOut.at(-1).undo);
      takenOut.pop();
    });

  async function fetchEntity() {
    if (stayer) ({ entity: id } = await call(`records/${encodeURIComponent(stayer)}`));
    return call(`api/entities/${encodeURIComponent(id)}`);
  }

  async function refresh() {
    const entity = await fetchEntity().catch((error) => {
      if (error.status !== 404 && error.status !== 400) throw error;
      return { error: error.message };
    });
    if (JSON.stringify(entity) === drawn) return;
    drawn = JSON.stringify(entity);
    if (entity.error) return body.replaceChildren(empty("No such entity", h("p.muted", entity.error)));
    const heading = h("div.heading", h("div", h("h1", "Golden record"), lineage(entity)));
    body.replaceChildren(h("section.card.stack", heading, golden(entity)), members(entity, takeOut));
  }

  function press(key) {
    if (key === "u" && takenOut.length) undo();
  }

  return { element: h("div.stack", h("a", { href: "#entities" }, "← Search"), banner, body), refresh, press };
}

// What each column is taken for, and trying something else.

import { counted, empty, h, label, number, value } from "./dom.js";
import { pace } from "./pace.js";
import { call } from "./server.js";

const ROLES = {
  identity: "Says who it is",
  description: "Describes it, may change",
  event: "Not compared",
};

const [table, outcome] = [h("div"), h("section.card.stack", { role: "status", hidden: true })];
const pacing = pace(table);
let chosen = {};
let drawn;

export function regrouping({ merged, split, before, after }) {
  const entities = (count) => counted(count, "entity", "entities");
  return `${entities(merged)} will merge into others and ${number(split)} will split, which leaves ${number(after)} of ${number(before)}.`;
}

function menu(options, selected, name, choose) {
  const items = Object.entries(options).map(([key, text]) => h("option", { value: key, selected: key === selected }, text));
  return h("select", { ariaLabel: name, onchange: (event) => choose(event.target.value) }, items);
}

function row(column, { parts, kinds }) {
  const name = column.field ?? column.name;
  const whole = parts[name]?.length > 1 ? { columns: parts[name] } : {};
  const choose = (setting) => (choice) => {
    chosen[name] = { ...whole, ...chosen[name], [setting]: choice || undefined };
    action.disabled = false;
  };
  const { kind = column.kind === "literal" ? "code" : column.kind, role = column.role || "event" } = chosen[name] ?? {};
  const holds = Object.fromEntries([...(kind ? [] : [["", "Let Tamis choose"]]), ...kinds.map((one) => [one, one])]);
  const isFirst = (parts[name]?.[0] ?? column.name) === column.name;
  const menus = [menu(holds, kind, `What ${name} holds`, choose("kind")), menu(ROLES, role, `The role of ${name}`, choose("role"))];
  return h(
    "li",
    h("div", h("strong", label(column.name)), h("ul.others", column.examples.map((example) => h("li", value(example))))),
    h("div.row", isFirst && !column.is_key && menus),
    h("p.muted.small", column.is_key ? "It names the record." : column.notes?.join("; ")),
  );
}

const tryOut = () =>
  pacing.act(async () => {
    outcome.hidden = false;
    outcome.replaceChildren(h("p.muted", "Working it out…"));
    const { toml, effect } = await call("api/fields", { fields: chosen }).catch((error) => {
      outcome.hidden = true;
      throw error;
    });
    const advice = effect
      ? `${regrouping(effect)} Press Apply to write that. For later runs, put this into a configuration file:`
      : "Add this to the pipeline's configuration and restart its workers. The stored records are then looked at again.";
    outcome.replaceChildren(h("p", advice), h("pre.scroll", toml));
    outcome.scrollIntoView({ block: "nearest" });
    dispatchEvent(new Event("decided"));
    await refresh();
  });

const action = h("button.primary", { onclick: tryOut, disabled: true }, "See the effect");

async function refresh() {
  const found = await call("api/fields").catch((error) => {
    if (error.status !== 400) throw error;
    return { error: error.message };
  });
  if (JSON.stringify(found) === drawn || table.contains(document.activeElement)) return;
  drawn = JSON.stringify(found);
  if (!found.columns?.length) return table.replaceChildren(empty("No fields", h("p.muted", found.error ?? "No record is stored yet.")));
  table.replaceChildren(h("ul.card.fields", found.columns.map((column) => row(column, found))));
}

function showStatus({ unapplied }) {
  action.textContent = unapplied === null ? "Show the configuration" : "See the effect";
}

addEventListener("applied", () => {
  chosen = {};
  outcome.hidden = action.disabled = true;
});

const about = "What Tamis takes each column for when it looks for duplicates. Change what it got wrong.";
const element = h("div.stack", h("div", h("h1", "Fields"), h("p.muted", about)), table, h("div", action), outcome);
export const fieldsView = { element, refresh, showStatus };

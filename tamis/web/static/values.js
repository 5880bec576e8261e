// The clusters of spellings, to accept, edit or reject many at once.

import { counted, empty, h, number, value } from "./dom.js";
import { notice } from "./frame.js";
import { pace } from "./pace.js";
import { call, decide, undoing } from "./server.js";

const [tools, list, pages] = [h("div.row.bulk"), h("div.stack"), h("div.row")];
const pacing = pace(list);
const past = []; // For each action, the decisions that take it back.
let [field, start] = [null, 0];
let cards = [];

function standing({ decisions, is_corrected: isCorrected }, centre) {
  const right = decisions.findLast(({ decision }) => decision === "yes");
  if (right) return h("span.pill", right.proposal === centre ? "accepted" : ["becomes ", value(right.proposal)]);
  if (decisions.some(({ proposal }) => proposal === centre)) return h("span.pill.rejected", "rejected");
  return h("span.muted.small", isCorrected ? "corrected" : "only proposed");
}

function card(cluster) {
  const { field, centre, records, variants, more } = cluster;
  const boxes = variants.map((one) => h("input", { type: "checkbox", ariaLabel: one.value }));
  const tick = (checked) => [all, ...boxes].forEach((box) => (box.checked = checked));
  const all = h("input", { type: "checkbox", ariaLabel: `All spellings of ${centre}`, onchange: () => tick(all.checked) });
  const spelling = h("input", { value: centre, ariaLabel: `The right spelling of ${centre}`, oninput: () => tick(true) });
  const shown = spelling.value; // A box drops line breaks, which is no edit.
  const row = (one, place) =>
    h(
      "label.variant",
      boxes[place],
      h("span", value(one.value), h("span.muted.small", ` ${one.why}`)),
      h("span.muted.number", number(one.records)),
      standing(one, centre),
    );
  const element = h(
    "section.card.cluster",
    h("div.variant", all, spelling, h("span.muted.number", number(records)), h("span.muted.small.value", field)),
    variants.map(row),
    more > 0 && h("p.muted.small", `${counted(more, "rarer spelling")} are not shown, and stay as they are.`),
  );

  /** Each ticked spelling with what is to be said of it. A centre that was edited is a misspelling too. */
  function chosen(decision) {
    const edited = decision === "yes" && spelling.value !== shown && spelling.value.trim();
    const ticked = variants.filter((_, place) => boxes[place].checked);
    const own = edited && ticked.length ? [{ value: centre, decisions: cluster.decisions }] : [];
    return [...ticked, ...own].map(({ value, decisions: before }) => {
      const said = value === edited ? { proposal: centre, decision: "no" } : { proposal: edited || centre, decision };
      return { before, decision: { kind: "value", field, value, ...said } };
    });
  }
  return { element, tick, chosen };
}

const answer = (word) => () =>
  pacing.act(async () => {
    const chosen = cards.flatMap((one) => one.chosen(word));
    if (!chosen.length) return notice("Tick some spellings first.");
    const decisions = chosen.map(({ decision }) => decision);
    await decide(decisions);
    past.push([...undoing(decisions), ...chosen.flatMap(({ before }) => before)]);
    notice(`${counted(chosen.length, "spelling")} ${word === "yes" ? "accepted" : "rejected"}.`);
    await load();
  });

const undo = () =>
  pacing.act(async () => {
    await decide(past.at(-1));
    past.pop();
    await load();
  });

function go(toField, toStart) {
  [field, start] = [toField, toStart];
  return load().catch((error) => notice(error.message));
}

async function load() {
  const { fields, count, limit, clusters } = await call("api/spellings", { field, start });
  cards = clusters.map(card);
  const options = [h("option", "All fields"), fields.map((name) => h("option", { selected: name === field }, name))];
  const onchange = (event) => go(fields[event.target.selectedIndex - 1] ?? null, 0);
  const all = h("input", { type: "checkbox", onchange: () => cards.forEach((one) => one.tick(all.checked)) });
  tools.replaceChildren(
    h("select", { ariaLabel: "Field", onchange }, options),
    h("label.row", all, "Tick all"),
    h("button.primary", { onclick: answer("yes") }, "Accept"),
    h("button.contrary", { onclick: answer("no") }, "Reject"),
    h("button", { onclick: undo, disabled: !past.length }, "Undo"),
  );
  const none = empty("No clusters", h("p.muted", "No value looks like another spelling of a commoner one."));
  list.replaceChildren(...(cards.length ? cards.map((one) => one.element) : [none]));
  pages.hidden = count <= limit && !start;
  pages.replaceChildren(
    h("button", { onclick: () => go(field, start - limit), disabled: !start }, "Previous"),
    h("span.muted", `${number(start + 1)} to ${number(start + cards.length)} of ${number(count)}`),
    h("button", { onclick: () => go(field, start + limit), disabled: start + limit >= count }, "Next"),
  );
}

const about = "Each cluster has its right spelling on top, which you can edit, and how many records hold each.";
const element = h("div.stack", h("div", h("h1", "Values"), h("p.muted", about)), tools, list, pages);

/** The list never shifts under someone who is ticking it. */
export function valuesView() {
  let loading;
  const refresh = () =>
    (loading ??= load().catch((error) => {
      loading = null;
      throw error;
    }));
  return { element, refresh };
}

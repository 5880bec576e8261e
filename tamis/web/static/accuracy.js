// The audit: pairs drawn at random, and what the answers say of the precision and the recall.

import { actionBar } from "./actions.js";
import { empty, h, number } from "./dom.js";
import { pace } from "./pace.js";
import { pairTable } from "./pair.js";
import { call } from "./server.js";

const MEASURES = {
  precision: ["Precision", "Of the pairs that were merged, the share that are the same."],
  recall: ["Recall", "Of the pairs that are the same, the share that were merged."],
};
const KEPT_ANSWERS = 2000;

const [progress, stage, results, actions] = [h("div.progress"), h("div"), h("div"), actionBar()];
const pacing = pace(stage);
const past = [];
const answers = JSON.parse(localStorage.audit ?? "{}"); // By a digest of the question, so they hold no record.
let skipped = [];
let loading;

const percent = (share, round = Math.round) => `${round(100 * share)}%`;

function range([name, [low, estimate, high]]) {
  const [span, mark] = [h("span.bar"), h("span.mark")];
  Object.assign(span.style, { marginLeft: `${100 * low}%`, width: `${100 * (high - low)}%` });
  mark.style.left = `${100 * estimate}%`;
  return h(
    "div.card.stack",
    h("div.heading", h("h2", MEASURES[name][0]), h("strong.estimate", percent(estimate))),
    h("div.range", span, mark),
    h("p", `Very likely between ${percent(low, Math.floor)} and ${percent(high, Math.ceil)}.`),
    h("p.muted.small", MEASURES[name][1]),
  );
}

const change = (action, options) => () =>
  pacing.act(async () => {
    action();
    localStorage.audit = JSON.stringify(Object.fromEntries(Object.entries(answers).slice(-KEPT_ANSWERS)));
    await load(options);
  });

function undo() {
  const id = past.pop();
  delete answers[id];
  skipped = skipped.filter((other) => other !== id);
}

function finished({ questions }) {
  const again = h("button", { onclick: change(() => (skipped = []), { anew: true }) }, "Audit the present result");
  if (!questions) return empty("Nothing to audit", h("p.muted", "No two records are alike enough to ask about."), again);
  return empty("The audit is done", h("p.muted", "It measured the result as it was when the pairs were drawn."), again);
}

async function load(options) {
  const audit = await call("api/audit", { answers, skipped, ...options });
  const { questions, answered, next, ranges, unseen } = audit;
  const note = (record) => next && change(() => past.push(next.id) && record());
  const asking = h("div", h("h1", "Are these the same?"), h("p.muted", "Drawn at random to measure the result. Your answer changes no record."));
  stage.dataset.audit = next?.id ?? "";
  stage.replaceChildren(next ? h("section.card.stack", asking, pairTable(next)) : finished(audit));
  progress.replaceChildren(
    h("strong", `${number(answered)} of ${number(questions)} answered`),
    h("progress", { value: answered, max: questions || 1, ariaLabel: "Progress" }),
  );
  const shown = ranges && h("div.stack", h("div.measures", Object.entries(ranges).map(range)), h("p.muted.small", unseen));
  results.replaceChildren(shown ?? "");
  actions.show([
    { label: "Same", key: "s", run: note(() => (answers[next.id] = true)), look: "primary" },
    { label: "Different", key: "d", run: note(() => (answers[next.id] = false)), look: "contrary" },
    { label: "Can't tell", key: "k", run: note(() => skipped.push(next.id)) },
    { label: "Undo", key: "u", run: past.length > 0 && change(undo) },
  ]);
}

const refresh = () =>
  (loading ??= load().catch((error) => {
    loading = null;
    if (error.status !== 400) throw error;
    stage.replaceChildren(empty("Nothing to audit", h("p.muted", error.message)));
  }));

const element = h("div.stack.review", progress, stage, results, actions.element);
export const accuracyView = { element, refresh, press: actions.press };

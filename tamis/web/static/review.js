// The queue: one question at a time, with answering, skipping and undoing.

import { empty, h, number } from "./dom.js";
import { notice } from "./frame.js";
import { pairQuestion } from "./pair.js";
import { call, decide } from "./server.js";
import { spellingQuestion } from "./spelling.js";

const MOST_SKIPPED = 2000; // As many as the server takes.
const SURPRISE_MILLISECONDS = 800; // A key pressed this soon after a question left by itself was meant for that one.

const page = (sessionStorage.page ??= crypto.getRandomValues(new Uint32Array(2)).join("-"));
const [progress, stage, actions] = [h("div.progress"), h("div"), h("div.actions")];
const past = []; // {review, decisions, earlier} for each answer, and {review} for each skip.
let skipped = [];
let answered = Number(sessionStorage.answered ?? 0);
let backlog = 0;
let current = null;
let undone = false; // An undone question stays in view although a stream has yet to ask it again.
let busy = false;
let turn = 0; // Counts actions, so that a refresh which one of them overtook is thrown away.
let deafUntil = 0;
let keys = {};

/** Runs one action at a time: a second key press must not answer a question that has not been seen. */
async function act(action) {
  if (busy || performance.now() < deafUntil) return;
  [busy, stage.ariaBusy] = [true, "true"];
  turn += 1;
  try {
    await action();
  } catch (error) {
    notice(error.message);
  }
  [busy, stage.ariaBusy] = [false, "false"];
}

async function saved(saving) {
  try {
    return await saving;
  } catch (error) {
    throw new Error(`Not saved. ${error.message}`);
  }
}

const answer = (decisions) =>
  act(async () => {
    const earlier = await saved(decide(decisions, { review: current.id }));
    const gist = (some) => some.map(({ decision, proposal }) => [decision, proposal]).join();
    if (earlier && gist(earlier.decisions) !== gist(decisions)) {
      notice(`${earlier.who} had answered otherwise. Your answer stands; Undo brings theirs back.`);
    }
    past.push({ review: current, decisions, earlier });
    sessionStorage.answered = ++answered;
    await advance();
  });

const skip = () =>
  act(async () => {
    past.push({ review: current });
    skipped = [...skipped, current.id].slice(-MOST_SKIPPED);
    await advance();
  });

const undo = () =>
  act(async () => {
    const { review, decisions, earlier } = past.at(-1);
    if (decisions) {
      const undoing = decisions.map((decision) => ({ ...decision, decision: "undo" }));
      await saved(decide(undoing, { review: review.id }));
      if (earlier) await saved(decide(earlier.decisions, { review: review.id, who: earlier.who }));
      sessionStorage.answered = --answered;
      backlog += earlier ? 0 : 1;
    }
    past.pop();
    skipped = skipped.filter((id) => id !== review.id);
    undone = true;
    show(review);
  });

const unskip = () =>
  act(async () => {
    skipped = [];
    await advance();
  });

async function advance() {
  undone = false;
  const next = await call("api/next", { page, skipped });
  backlog = next.backlog;
  show(next.review);
  scrollTo(0, 0);
}

async function refresh() {
  if (busy) return;
  const began = turn;
  const next = await call("api/next", { page, skipped, showing: current?.id });
  if (busy || turn !== began) return;
  backlog = next.backlog;
  const stays = current && next.review?.id === current.id;
  // Records change and entities grow under a question. A value's is never redrawn: the reviewer may be typing.
  if (stays && current.kind !== "value" && JSON.stringify(next.review) !== JSON.stringify(current)) show(next.review);
  if (stays || undone) return showProgress();
  if (current) {
    notice("Another answer has settled that question.");
    deafUntil = performance.now() + SURPRISE_MILLISECONDS;
  }
  if (current || next.review || stage.dataset.backlog !== String(backlog)) show(next.review);
}

function showProgress() {
  progress.replaceChildren(
    h("strong", `${number(answered)} answered`),
    h("progress", { value: answered, max: answered + backlog || 1, ariaLabel: "Progress" }),
    h("span.muted", `${number(backlog)} to go`),
  );
}

function finished() {
  if (!backlog) return empty("Nothing to review", h("p.muted", "Every question is settled."));
  const where = skipped.length ? "skipped, or on another reviewer's screen" : "on another reviewer's screen";
  return empty(
    "Nothing more for now",
    h("p.muted", `What is left is ${where}.`),
    skipped.length > 0 && h("button", { onclick: unskip }, "Show the skipped again"),
  );
}

function show(review) {
  current = review;
  const question = review && (review.kind === "value" ? spellingQuestion : pairQuestion)(review, answer);
  const buttons = [
    ...(question?.buttons ?? []),
    { label: "Skip", key: "k", run: review && skip },
    { label: "Undo", key: "u", run: past.length > 0 && undo },
  ];
  keys = { ...question?.keys, ...Object.fromEntries(buttons.map(({ key, run }) => [key, run])) };

  const focused = [...actions.children].indexOf(document.activeElement);
  actions.replaceChildren(...buttons.map(button));
  actions.children[focused]?.focus();
  Object.assign(stage.dataset, { review: review?.id ?? "", backlog });
  stage.replaceChildren(question?.element ?? finished());
  showProgress();
}

function button({ label, key, run, look = "" }) {
  const properties = { onclick: run || null, disabled: !run, className: look, ariaKeyShortcuts: key };
  return h("button", properties, label, h("kbd", { ariaHidden: "true" }, key.toUpperCase()));
}

function press(key) {
  if (!keys[key]) return false;
  keys[key]();
  return true;
}

export const reviewView = { element: h("div.stack.review", progress, stage, actions), refresh, press };

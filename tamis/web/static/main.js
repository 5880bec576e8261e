// Chooses the view from the address, keeps it fresh, and runs the header.
// A view is {element, refresh(), press?(key)}.

import { counted, number } from "./dom.js";
import { entityView, searchView } from "./entities.js";
import { askName, isShortcut, notice, showName, trouble } from "./frame.js";
import { overviewView } from "./overview.js";
import { reviewView } from "./review.js";
import { call } from "./server.js";

const REFRESH_MILLISECONDS = 2000;
const main = document.querySelector("main");
const applyButton = document.querySelector("#apply");
let view;
let applying = false;

function route() {
  const [, page, id] = location.hash.match(/^#(entities|overview)(?:\/(.+))?$/) ?? [null, "review"];
  if (page === "entities") view = id ? entityView(decodeURIComponent(id)) : searchView();
  else view = page === "overview" ? overviewView : reviewView;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${page}` ? "page" : null;
  main.replaceChildren(view.element);
  (main.querySelector("[type=search]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
  return refresh();
}

async function refreshHeader() {
  const { name, backlog, unapplied } = await call("api/status");
  document.title = `Tamis · ${name}`;
  document.querySelector("#name").textContent = name;
  document.querySelector("#backlog").textContent = number(backlog);
  applyButton.hidden = !unapplied;
  applyButton.disabled = applying;
  applyButton.textContent = applying ? "Applying…" : `Apply ${counted(unapplied ?? 0, "decision")}`;
}

async function refresh() {
  try {
    await Promise.all([refreshHeader(), view.refresh()]);
    trouble();
  } catch (error) {
    trouble(`${error.message} Trying again…`);
  }
}

async function apply() {
  applying = true;
  Object.assign(applyButton, { disabled: true, textContent: "Applying…" });
  try {
    await call("api/apply", {});
    notice("The output files now follow your decisions.");
  } catch (error) {
    notice(`Not applied. ${error.message}`);
  }
  applying = false;
  await refresh();
}

/** The key's Latin letter or digit, which in other layouts is found by its place on the keyboard. */
function shortcut(event) {
  const typed = /^[a-z\d/]$/i.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
  return typed.toLowerCase();
}

addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  const key = shortcut(event);
  if (key === "/") location.hash = "entities";
  if (key === "/" || view.press?.(key)) event.preventDefault();
});
addEventListener("hashchange", route);
addEventListener("decided", () => refreshHeader().catch((error) => trouble(error.message)));
applyButton.onclick = apply;
document.querySelector("#who").onclick = askName;

showName();
await route();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
  if (!document.hidden) await refresh();
}

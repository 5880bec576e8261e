// What surrounds every view: messages, the dialog, and the reviewer's name.

const NOTICE_MILLISECONDS = 5000;
const dialog = document.querySelector("dialog");
let noticeTimer;
let lastAsked = Promise.resolve();

/** Says something in passing. */
export function notice(text) {
  const element = document.querySelector("#notice");
  element.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => element.replaceChildren(), NOTICE_MILLISECONDS);
}

/** Shows a failure until the next call; no argument clears it. */
export function trouble(text = "") {
  Object.assign(document.querySelector("#trouble"), { textContent: text, hidden: !text });
}

/** Asks for one line of text, after any question that is already open. Resolves to null if dismissed. */
export function ask(title, hint, { type = "text", value = "" } = {}) {
  const show = (resolve) => {
    const input = Object.assign(dialog.querySelector("input"), { type, value });
    dialog.querySelector("h1").textContent = title;
    dialog.querySelector("span").textContent = hint;
    dialog.querySelector("form").onsubmit = () => resolve(input.value.trim() || null);
    dialog.oncancel = () => resolve(null);
    dialog.showModal();
    input.select();
  };
  const aMomentLater = () => new Promise((resolve) => setTimeout(show, 0, resolve));
  lastAsked = lastAsked.then(aMomentLater);
  return lastAsked;
}

/** Whether a key press is meant as a shortcut, rather than as typing, or a key held down. */
export function isShortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !(modified || event.repeat || dialog.open || event.target.matches("input"));
}

export function showName() {
  document.querySelector("#who").textContent = localStorage.who ?? "Your name";
}

export async function askName() {
  const hint = "Your name is recorded with each of your decisions.";
  const name = await ask("Who is reviewing?", hint, { value: localStorage.who ?? "" });
  if (name) localStorage.who = name;
  showName();
  return localStorage.who;
}

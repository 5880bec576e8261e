// Calls to the server.

import { ask, askName } from "./frame.js";

let tokenQuestion = null;

async function askToken() {
  const hint = sessionStorage.token ? "That token was refused. Try again." : "Whoever runs this server has it.";
  const token = await ask("Enter the access token", hint, { type: "password" });
  if (token) sessionStorage.token = token.replace(/[^!-~]/g, "?");
  tokenQuestion = null;
}

/** GETs the path, or POSTs the body to it. Resolves to the answer's JSON; rejects with a sentence to show. */
export async function call(path, body) {
  const headers = sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {};
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, { headers, ...post }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.status === 401) {
    await (tokenQuestion ??= askToken());
    return call(path, body);
  }
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(error), { status: response.status });
}

/** Records decisions. Resolves to the answer that they replace, if someone had already answered this review. */
export async function decide(decisions, { review = null, who = localStorage.who } = {}) {
  who ??= await askName();
  if (!who) throw new Error("A decision needs your name.");
  const { earlier } = await call("api/decisions", { review, who, decisions });
  dispatchEvent(new Event("decided"));
  return earlier;
}

// Calls to the server.

import { ask, askName } from "./frame.js";

const RETRY_MILLISECONDS = [300, 1000, 2000];
let tokenQuestion = null;
let hasShownRecords = false;

export const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** Loading the page anew is the one sure way to leave no record in it. */
export function signOut({ refused = false } = {}) {
  document.body.hidden = true;
  sessionStorage.removeItem("token");
  if (refused) sessionStorage.refused = "yes";
  location.reload();
  return new Promise(() => {});
}

async function askToken() {
  if (hasShownRecords) await signOut({ refused: true });
  const wasRefused = sessionStorage.token || sessionStorage.refused;
  const hint = wasRefused ? "That token was refused. Try again." : "Whoever runs this server has it.";
  sessionStorage.removeItem("refused");
  const token = await ask("Enter the access token", hint, { type: "password", cancels: false });
  if (token) sessionStorage.token = token.replace(/[^!-~]/g, "?");
  tokenQuestion = null;
}

/**
 * GETs the path, or POSTs the body to it. Resolves to the answer's JSON; rejects with a sentence to show.
 * An error is `unconfirmed` where the server may have done what it was asked.
 */
export async function call(path, body) {
  const { token } = sessionStorage;
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const silence = (text) => () => {
    throw Object.assign(new Error(text), { unconfirmed: true });
  };
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { headers, ...post }).catch(silence("The server does not answer."));
  if (response.status === 401) {
    if (token === sessionStorage.token) await (tokenQuestion ??= askToken());
    return call(path, body);
  }
  const answer = await response.json().catch(silence(`The server's answer (${response.status}) cannot be read.`));
  hasShownRecords ||= response.ok;
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.error), { status: response.status, unconfirmed: answer.unconfirmed });
}

/** Records decisions. Resolves to the answer that stood on this review before, if there was one. */
export async function decide(decisions, { review = null, who = localStorage.who } = {}) {
  who ??= await askName();
  if (!who) throw new Error("Not saved. A decision needs your name.");
  const body = { review, who, decisions, attempt: randomId() };
  for (let tries = 0; ; tries += 1) {
    try {
      const { earlier } = await call("api/decisions", body);
      dispatchEvent(new Event("decided"));
      return earlier;
    } catch (error) {
      if (!error.unconfirmed && !tries) throw new Error(`Not saved. ${error.message}`);
      if (!error.unconfirmed || tries === RETRY_MILLISECONDS.length) {
        throw new Error(`${error.message} This may or may not be saved. Answering again does no harm.`);
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS[tries]));
    }
  }
}

export const undoing = (decisions) => decisions.map((decision) => ({ ...decision, decision: "undo" }));

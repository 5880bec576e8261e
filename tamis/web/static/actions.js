// The bar of buttons under a question, each with its key.

import { h } from "./dom.js";

function button({ label, key, run, look = "" }) {
  const properties = { onclick: run || null, disabled: !run, className: look, ariaKeyShortcuts: key };
  return h("button", properties, label, h("kbd", { ariaHidden: "true" }, key.toUpperCase()));
}

export function actionBar() {
  const element = h("div.actions");
  let keys = {};
  return {
    element,
    /** `buttons` are {label, key, run, look}; one without `run` is disabled. */
    show(buttons, furtherKeys = {}) {
      keys = { ...furtherKeys, ...Object.fromEntries(buttons.map(({ key, run }) => [key, run])) };
      const focused = [...element.children].indexOf(document.activeElement);
      element.replaceChildren(...buttons.map(button));
      element.children[focused]?.focus();
    },
    press(key) {
      if (keys[key]) keys[key]();
      return Boolean(keys[key]);
    },
  };
}

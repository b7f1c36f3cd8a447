/** Builds an element. Strings become text nodes, so users' text can never become markup. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const byId = (id) => document.getElementById(id);

export const embedded = (id) => JSON.parse(byId(id).textContent);

export const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const isTyping = (event) => event.target.matches("input:not([type=checkbox]), textarea, select");

/** Enter and Space belong to a focused button or link. */
export const isPressing = (event) => ["Enter", " "].includes(event.key) && event.target.matches("button, a, summary, input");

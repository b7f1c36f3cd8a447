import { element, isTyping } from "../dom.js";

const KEYS = "1234567890";

export const plainText = (text) => element("p", { class: "text", dir: "auto" }, text);

export const showLabels = (text, names) => [
  element("p", { class: "text brief", dir: "auto" }, text),
  element("p", { class: "row" }, names.map((name) => element("span", { class: "tag good" }, name))),
];

/** A draft may predate a rename. */
export const currentName = (question, name) =>
  (question.labels.find((label) => label.name === name) ?? question.labels.find((label) => label.former.includes(name)))?.name;

export const hue = (question, name) => `hue-${question.labels.findIndex((label) => label.name === name) % 8}`;

/** A button per label: with number keys while they last, and with a search box beyond that. */
export function labelPicker({ question, strings, suggested = [], coloured = false, onPick }) {
  const many = question.labels.length > KEYS.length;
  const buttons = question.labels.map(({ name, description }, index) =>
    element(
      "button",
      { type: "button", value: name, class: coloured ? hue(question, name) : null, onclick: (event) => click(event, name) },
      !many && element("kbd", { "aria-hidden": true }, KEYS[index]),
      element("span", { dir: "auto" }, name, description && element("small", {}, description)),
      suggested.includes(name) && element("span", { class: "tag good" }, strings.suggested),
    ),
  );
  const described = question.labels.some((label) => label.description);
  const list = element("div", { class: "labels", role: "group", "aria-label": strings.labels }, buttons);
  list.classList.toggle("many", many);
  list.classList.toggle("described", described);
  const search = many && element("input", { type: "search", "aria-label": strings.search, placeholder: strings.search, oninput: filter });
  let matches = [];
  if (many) list.prepend(...buttons.filter((button) => suggested.includes(button.value)));

  function click(event, name) {
    if (event.detail) event.currentTarget.blur(); // so that Enter submits after a click, and does not press it again
    onPick(name, event);
  }

  function filter() {
    const plain = (text) => text.toLowerCase().replaceAll("_", " ");
    const query = plain(search.value).trim();
    const rank = ({ value }) => (plain(value) === query ? 0 : plain(value).startsWith(query) ? 1 : plain(value).includes(query) ? 2 : 3);
    for (const button of buttons) button.hidden = !query.split(/\s+/).every((word) => plain(button.innerText).includes(word));
    matches = query ? buttons.filter((button) => !button.hidden).sort((one, other) => rank(one) - rank(other)) : [];
    list.prepend(...(query ? matches : buttons));
    for (const button of buttons) button.classList.toggle("first", button === matches[0]);
  }

  return {
    element: element("div", { class: "stack tight" }, search, list),
    press(names) {
      for (const button of buttons) button.setAttribute("aria-pressed", names.includes(button.value));
    },
    focus() {
      // On a phone, the keyboard would cover the text.
      if (many && matchMedia("(hover: hover)").matches) search.focus({ preventScroll: true });
    },
    key(event) {
      if (event.target === search) {
        if (event.key === "Escape") search.blur();
        if (event.key !== "Enter" || !search.value.trim()) return false;
        const [first] = matches;
        if (first) {
          search.value = "";
          filter();
          onPick(first.value, event);
        }
        return true;
      }
      if (isTyping(event)) return false;
      if (many && event.key === "/") return search.focus(), true;
      // By position too, since some layouts need Shift for digits.
      const digit = /^\d$/.test(event.key) ? event.key : event.code.match(/^Digit(\d)$/)?.[1];
      const label = !many && digit && question.labels[KEYS.indexOf(digit)];
      if (label && !event.repeat) onPick(label.name, event);
      return Boolean(label);
    },
  };
}

import { element, fill } from "../dom.js";
import { currentName, labelPicker, plainText, showLabels } from "./labels.js";

export const show = (question, text, value, strings) => showLabels(text, value.length ? value : [strings.none]);

export function create({ question, text, value, suggestion, strings, onChange }) {
  const chosen = new Set((value ?? suggestion ?? []).map((name) => currentName(question, name)).filter(Boolean));
  const most = question.max_labels ?? Infinity;
  const summary = element("p", { class: "small muted", role: "status" });
  const picker = labelPicker({
    question,
    strings,
    suggested: suggestion ?? [],
    onPick(name) {
      const full = !chosen.has(name) && chosen.size >= most;
      if (!chosen.delete(name) && !full) chosen.add(name);
      draw(full);
      onChange();
    },
  });

  function draw(full) {
    picker.press([...chosen]);
    summary.textContent = full ? fill(strings.at_most, { count: most }) : [...chosen].join(", ") || strings.multi_hint;
  }

  draw();
  return {
    text: plainText(text),
    controls: element("div", { class: "stack tight" }, picker.element, summary),
    value: () => [...chosen].sort(),
    key: picker.key,
    focus: picker.focus,
    submitLabel: () => (chosen.size ? strings.submit : strings.none),
  };
}

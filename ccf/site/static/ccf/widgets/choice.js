import { currentName, labelPicker, plainText, showLabels } from "./labels.js";

export const show = (question, text, value) => showLabels(text, [value]);

export function create({ question, text, value, suggestion, strings, onSubmit }) {
  let chosen = currentName(question, value);
  const picker = labelPicker({
    question,
    strings,
    suggested: [suggestion],
    onPick(name, event) {
      if (event.detail > 1) return; // the second half of a double click would answer a task unread
      chosen = name;
      picker.press([name]);
      onSubmit();
    },
  });
  if (chosen) picker.press([chosen]);
  return { text: plainText(text), controls: picker.element, value: () => chosen, key: picker.key, focus: picker.focus };
}

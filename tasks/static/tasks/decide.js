/** Puts a worker's widget into an expert's form. */
import { byId, embedded, isPressing } from "../ccf/dom.js";
import { widgets } from "../ccf/widgets/index.js";

const given = embedded("widget");
const form = byId("decide");
const label = () => (byId("save").textContent = widget.submitLabel?.() ?? "");
const widget = widgets[given.question.kind].create({ ...given, onChange: label, onSubmit: () => form.requestSubmit() });

byId("text").replaceChildren(widget.text);
byId("controls").replaceChildren(widget.controls);
byId("save").hidden = !widget.submitLabel;
label();

form.addEventListener("submit", (event) => {
  if (widget.value() === undefined) event.preventDefault();
  else form.elements.value.value = JSON.stringify(widget.value());
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (widget.key(event)) event.preventDefault();
  else if (event.key === "Enter" && widget.submitLabel && !event.repeat && !isPressing(event)) form.requestSubmit();
});

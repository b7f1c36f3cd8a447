import { element, fill, isPressing, isTyping } from "../dom.js";
import { currentName, hue, labelPicker } from "./labels.js";
import { fromPoints, offsetIn, tidy, toPoints, unitAt, unitsOf } from "./offsets.js";

const read = (question, text, value) =>
  value
    .map(([start, end, name]) => [fromPoints(text, start), fromPoints(text, end), currentName(question, name)])
    .filter((span) => span[2]);

/** The text cut at every border, so that the nodes hold exactly its characters, in order. */
function pieces(question, text, spans, picked = []) {
  const cuts = [...new Set([0, text.length, ...picked, ...spans.flatMap((span) => span.slice(0, 2))])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const inside = picked[0] <= start && end <= picked[1];
    const piece = inside ? element("span", { class: "picked" }, text.slice(start, end)) : text.slice(start, end);
    const span = spans.findLast(([from, to]) => from <= start && end <= to);
    if (!span) return piece;
    return element("mark", { class: hue(question, span[2]), "data-start": span[0], "data-label": end === span[1] ? span[2] : null }, piece);
  });
}

export const show = (question, text, value, strings) => [
  element("p", { class: "text brief", dir: "auto" }, pieces(question, text, read(question, text, value))),
  !value.length && element("p", {}, element("span", { class: "tag good" }, strings.nothing_here)),
];

export function create({ question, text, value, suggestion, strings, onChange }) {
  const units = unitsOf(text);
  let spans = read(question, text, value ?? suggestion ?? []);
  let active = question.labels[0].name;
  let cursor = null; // {from, to} among the units; `tapped` while it waits for a second tap

  const body = element("p", { class: "text markable", dir: "auto", onclick: click });
  const spoken = element("p", { class: "unseen", role: "status" });
  const picker = labelPicker({ question, strings, coloured: true, onPick: pick });
  const pointer = matchMedia("(hover: hover)").matches;
  const hint = [suggestion?.length && strings.spans_suggested, pointer ? strings.spans_hint : strings.spans_touch_hint];

  const picked = () => (cursor ? [units[Math.min(cursor.from, cursor.to)][0], units[Math.max(cursor.from, cursor.to)][1]] : []);
  const apart = ([start, end]) => spans.filter(([from, to]) => to <= start || end <= from);
  const withSpan = (range) => [...apart(range), [...range, active]].sort((one, other) => one[0] - other[0]);

  function draw() {
    body.replaceChildren(...pieces(question, text, spans, picked()));
    picker.press([active]);
  }

  function change(next, announcement) {
    spans = next;
    cursor = cursor && !cursor.tapped ? { from: cursor.to, to: cursor.to, resting: true } : null;
    spoken.textContent = announcement;
    getSelection().removeAllRanges();
    draw();
    onChange();
  }

  const mark = (range) => change(withSpan(range), `${text.slice(...range)}: ${active}`);
  const unmark = (range) => change(apart(range), fill(strings.removed, { text: text.slice(...range) }));

  function selected() {
    const range = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
    if (!range?.intersectsNode(body)) return null;
    return tidy(text, offsetIn(body, range.startContainer, range.startOffset), offsetIn(body, range.endContainer, range.endOffset));
  }

  function pick(name) {
    active = name;
    const range = selected() ?? (cursor && !cursor.resting ? picked() : null);
    if (range) mark(range);
    else picker.press([active]);
  }

  // On the document, since a drag may end outside the text. The click that follows a drag is not a tap.
  let dragged = false;
  body.addEventListener("mousedown", () => {
    dragged = false;
    document.addEventListener("mouseup", release, { once: true });
  });

  function release() {
    const range = selected();
    if (range) {
      dragged = true;
      cursor = null;
      mark(range);
    }
  }

  function click(event) {
    if (dragged) return;
    const unit = unitAt(body, units, event.clientX, event.clientY);
    const hit = spans.find((span) => String(span[0]) === event.target.closest("mark")?.dataset.start);
    if (cursor?.tapped && unit >= 0) {
      cursor.to = unit;
      mark(picked());
    } else if (hit && !cursor?.tapped) {
      unmark(hit.slice(0, 2));
    } else {
      cursor = unit < 0 ? null : { from: unit, to: unit, tapped: true };
      draw();
      onChange();
    }
  }

  function move(step, extend) {
    const start = step > 0 ? 0 : units.length - 1;
    const to = cursor ? Math.max(0, Math.min(units.length - 1, cursor.to + step)) : start;
    cursor = { from: extend && cursor ? cursor.from : to, to };
    spoken.textContent = text.slice(...picked());
    draw();
    body.querySelector(".picked").scrollIntoView({ block: "nearest" });
  }

  function key(event) {
    if (picker.key(event)) return true;
    if (isTyping(event) || isPressing(event) || !units.length) return false;
    const forward = body.matches(":dir(rtl)") ? -1 : 1;
    const step = { ArrowRight: forward, ArrowLeft: -forward, ...(cursor && { ArrowDown: 10, ArrowUp: -10 }) }[event.key];
    if (step) move(step, event.shiftKey);
    else if (event.key === " " && cursor) mark(picked());
    else if (["Backspace", "Delete"].includes(event.key) && spans.length) {
      unmark(cursor && apart(picked()).length < spans.length ? picked() : spans.at(-1).slice(0, 2));
    } else if (event.key === "Escape" && cursor) {
      cursor = null;
      draw();
      onChange();
    } else return false;
    return true;
  }

  // A word that was tapped once looks marked, so it counts.
  const current = () => (cursor?.tapped ? withSpan(picked()) : spans);
  draw();
  return {
    text: body,
    controls: element("div", { class: "stack tight" }, picker.element, element("p", { class: "small muted" }, hint.filter(Boolean).join(" ")), spoken),
    value: () => current().map(([start, end, name]) => [toPoints(text, start), toPoints(text, end), name]),
    key,
    focus() {},
    submitLabel: () => (current().length ? strings.submit : strings.nothing_here),
  };
}

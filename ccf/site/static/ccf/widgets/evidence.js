import { element, fill, isPressing, isTyping } from "../dom.js";
import { currentName, hue, labelPicker } from "./labels.js";
import { fromPoints, offsetIn, tidy, toPoints } from "./offsets.js";

const CONTEXT = 300; // characters on each side, at each request
const MOST_HITS = 20;

const pageOf = (text, offset) => (text.includes("\f") ? text.slice(0, offset).split("\f").length : null);
const labelsOf = (value) => [...new Set(value.map((span) => span[2]))].sort();

/** Workers are compared on the values that they find, not on the passages. */
export const comparable = labelsOf;

export const show = (question, text, value, strings) => [
  element("p", { class: "text brief", dir: "auto" }, text),
  element("p", { class: "row" }, (value.length ? labelsOf(value) : [strings.not_mentioned]).map((name) => element("span", { class: "tag good" }, name))),
];

/** How much of the text has been on the screen. */
function readingMeter(text) {
  const seen = new Uint8Array(text.length);
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) seen.fill(1, +target.dataset.start, +target.dataset.end);
  });
  return { watch: (node) => (observer.observe(node), node), share: () => seen.reduce((sum, one) => sum + one, 0) / text.length };
}

export function create({ question, text, value, extras, candidates, strings, onChange }) {
  const meter = readingMeter(text);
  const snippets = [];
  let focus = 0;
  let active = question.labels[0].name;

  function add([start, end, name], fields) {
    const label = currentName(question, name);
    const same = snippets.find((one) => one.start === start && one.end === end && one.label === label);
    if (same) Object.assign(same, fields);
    else if (label) snippets.push({ start, end, label, context: 0, ...fields });
  }

  const inUnits = ([start, end, name]) => [fromPoints(text, start), fromPoints(text, end), name];
  for (const one of candidates ?? []) add(inUnits([one.start, one.end, one.value]), { agreeing: one.agreeing });
  for (const span of extras?.rejected ?? []) add(inUnits(span), { verdict: false });
  for (const span of value ?? []) add(inUnits(span), { verdict: true });

  // A row for each value, the one with the best snippet first.
  const rows = () => [...Map.groupBy(snippets, (one) => one.label)];
  const ordered = () => rows().flatMap(([, found]) => found);
  const judged = (verdict) =>
    snippets.filter((one) => one.verdict === verdict).map((one) => [toPoints(text, one.start), toPoints(text, one.end), one.label]);

  const list = element("div", { class: "stack" });
  const found = element("div", { class: "stack tight document" });
  const search = element("input", { type: "search", class: "grow", "aria-label": strings.search_document, placeholder: strings.search_document, oninput: showHits });
  const whole = element("button", { type: "button", onclick: showWhole }, strings.whole_text);
  const picker = labelPicker({ question, strings, coloured: true, onPick: pick });
  const marking = element("div", { class: "stack tight", hidden: "" }, element("p", { class: "small muted" }, strings.mark_evidence), picker.element);
  const summary = element("p", { class: "small muted", role: "status" });

  /** A stretch of the text in one element, so that a selection in it has offsets. */
  function passage(from, to, [start, end] = [from, from], label = active) {
    [from, to] = [Math.max(0, from), Math.min(text.length, to)];
    const parts = [text.slice(from, start), start < end && element("mark", { class: hue(question, label) }, text.slice(start, end)), text.slice(end, to)];
    return meter.watch(element("p", { class: "text brief", dir: "auto", "data-start": from, "data-end": to }, parts));
  }

  function card(one) {
    const index = ordered().indexOf(one);
    const page = [...new Set([pageOf(text, one.start), pageOf(text, one.end - 1)])].join("–");
    const facts = [page && fill(strings.page, { page }), one.agreeing && fill(strings.agreeing, { count: one.agreeing })];
    const button = (name, key, action, pressed) =>
      element("button", { type: "button", class: `quiet ${name}`, "aria-pressed": pressed, onclick: () => ((focus = index), action()) }, element("kbd", { "aria-hidden": true }, key), strings[name]);
    return element(
      "div",
      { class: `snippet stack tight${index === focus ? " current" : ""}`, "data-verdict": one.verdict },
      passage(one.start - one.context, one.end + one.context, one.context ? [one.start, one.end] : undefined, one.label),
      element(
        "div",
        { class: "row apart" },
        element("span", { class: "row" }, button("accept", "A", () => judge(true), one.verdict === true), button("reject", "R", () => judge(false), one.verdict === false), button("more_context", "M", widen)),
        element("span", { class: "small muted" }, facts.filter(Boolean).join(" · ")),
      ),
    );
  }

  function draw() {
    const heading = (label) => element("h3", { dir: "auto" }, element("mark", { class: hue(question, label) }, label));
    const drawn = rows().map(([label, members]) => element("div", { class: "stack tight" }, heading(label), members.map(card)));
    list.replaceChildren(...(drawn.length ? drawn : [element("p", { class: "muted" }, strings.no_snippets)]));
    summary.textContent = labelsOf(judged(true)).join(", ") || strings.evidence_hint;
  }

  function change() {
    draw();
    list.querySelector(".current")?.scrollIntoView({ block: "nearest" });
    onChange();
  }

  function judge(verdict) {
    const one = ordered()[focus];
    one.verdict = one.verdict === verdict ? undefined : verdict;
    if (one.verdict !== undefined) focus = Math.min(focus + 1, snippets.length - 1);
    change();
  }

  function widen() {
    ordered()[focus].context += CONTEXT;
    change();
  }

  function showHits() {
    const words = search.value.trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    const hits = words[0] ? [...text.matchAll(new RegExp(words.join("\\s+"), "giu"))].slice(0, MOST_HITS) : [];
    found.replaceChildren(...hits.map(({ 0: hit, index }) => passage(index - CONTEXT / 2, index + hit.length + CONTEXT / 2, [index, index + hit.length])));
    if (words[0] && !hits.length) found.append(element("p", { class: "muted" }, strings.no_hits));
    whole.hidden = false;
    marking.hidden = !hits.length;
  }

  function showWhole() {
    // In pieces, so that the share read counts only what was scrolled to.
    const pieces = [...text.matchAll(/[^]{1,1500}(?:\n|\f|$)|[^]{1,1500}/gu)];
    found.replaceChildren(...pieces.map(({ 0: piece, index }) => passage(index, index + piece.length)));
    whole.hidden = true;
    marking.hidden = false;
  }

  function pick(name) {
    active = name;
    const range = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
    const touched = range ? [...body.querySelectorAll("[data-start]")].filter((node) => range.intersectsNode(node)) : [];
    // Only neighbouring pieces make one passage: search hits have text between them that was not shown.
    const [first] = touched;
    const last = touched.reduce((end, node) => (node.dataset.start === end.dataset.end ? node : end), first);
    const span = first && tidy(text, +first.dataset.start + offsetIn(first, range.startContainer, range.startOffset), +last.dataset.start + offsetIn(last, range.endContainer, range.endOffset));
    if (!span) return;
    add([...span, name], { verdict: true });
    focus = ordered().findIndex((one) => one.start === span[0] && one.label === name);
    getSelection().removeAllRanges();
    change();
  }

  function key(event) {
    if (event.target === search) {
      if (event.key === "Escape") search.blur();
      return event.key === "Enter";
    }
    if (!marking.hidden && picker.key(event)) return true;
    if (isTyping(event) || isPressing(event)) return false;
    const move = (step) => () => ((focus = Math.max(0, Math.min(snippets.length - 1, focus + step))), change());
    const keys = snippets.length ? { a: () => judge(true), r: () => judge(false), m: widen, arrowdown: move(1), arrowup: move(-1) } : {};
    const action = { ...keys, "/": () => search.focus() }[event.key.toLowerCase()];
    if (!event.repeat) action?.();
    return Boolean(action);
  }

  const body = element("div", { class: "stack" }, list, element("div", { class: "row" }, search, whole), found);
  // Pressing a label must not take the selection away.
  picker.element.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
  draw();
  return {
    text: body,
    controls: element("div", { class: "stack tight" }, marking, summary),
    value: () => judged(true),
    extras: () => ({ rejected: judged(false), read: Math.max(meter.share(), extras?.read ?? 0) }),
    key,
    focus() {},
    submitLabel: () => (judged(true).length ? strings.submit : strings.not_mentioned),
  };
}

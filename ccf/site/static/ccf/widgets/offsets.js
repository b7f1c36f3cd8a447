/** The browser counts UTF-16 units and CCF counts code points. Widgets work in the former, and convert at the edge. */

export const toPoints = (text, offset) => [...text.slice(0, offset)].length;

export const fromPoints = (text, offset) => [...text].slice(0, offset).join("").length;

const SPACELESS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
const segmenters = { grapheme: new Intl.Segmenter(), word: new Intl.Segmenter(undefined, { granularity: "word" }) };

/** What one tap or arrow key picks, as [start, end]: a word, or a character where words have no spaces. */
export function unitsOf(text) {
  const units = [];
  for (const { segment, index } of segmenters.word.segment(text)) {
    const parts = SPACELESS.test(segment) ? segmenters.grapheme.segment(segment) : [{ segment, index: 0 }];
    for (const part of parts) {
      if (part.segment.trim()) units.push([index + part.index, index + part.index + part.segment.length]);
    }
  }
  return units;
}

/** Drops the spaces at a selection's ends, and widens it to whole characters. Null if nothing is left. */
export function tidy(text, start, end) {
  const chosen = text.slice(start, end);
  if (!chosen.trim()) return null;
  const characters = segmenters.grapheme.segment(text);
  const first = characters.containing(start + chosen.length - chosen.trimStart().length);
  const last = characters.containing(start + chosen.trimEnd().length - 1);
  return [first.index, last.index + last.segment.length];
}

/** A place in the page as an offset into `root`'s text. A place outside it counts as its nearer end. */
export function offsetIn(root, node, offset) {
  const range = document.createRange();
  range.selectNodeContents(root);
  const side = range.comparePoint(node, offset);
  if (side < 0) return 0;
  if (side === 0) range.setEnd(node, offset);
  return range.toString().length;
}

export function rangeIn(root, start, end) {
  const range = document.createRange();
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let seen = 0; walker.nextNode(); seen += walker.currentNode.length) {
    const node = walker.currentNode;
    if (seen <= start && start < seen + node.length) range.setStart(node, start - seen);
    if (seen < end && end <= seen + node.length) range.setEnd(node, end - seen);
  }
  return range;
}

/** The index of the unit under a pointer, or -1. A caret falls between two characters, so both are tried. */
export function unitAt(root, units, x, y) {
  const caret = document.caretPositionFromPoint?.(x, y);
  const range = caret ? null : document.caretRangeFromPoint?.(x, y); // Safari
  if (!caret && !range) return -1;
  const offset = caret ? offsetIn(root, caret.offsetNode, caret.offset) : offsetIn(root, range.startContainer, range.startOffset);
  const covers = (box) => box.left <= x && x <= box.right && box.top - 10 <= y && y <= box.bottom + 10;
  return units.findIndex(
    ([start, end]) => start <= offset && offset <= end && [...rangeIn(root, start, end).getClientRects()].some(covers),
  );
}

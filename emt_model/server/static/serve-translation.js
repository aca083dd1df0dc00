// Shows a translation with its alignment, warnings, confidence and alternatives.
// A span is a [start, end] pair of code point offsets, not of UTF-16 code units.
import { createElement, getElement } from "./common.js";
import { selectTerm } from "./serve-corrections.js";

const MAX_LISTED_WARNINGS = 12;
const WARNING_LABELS = {
  unknown: "unknown",
  uncertain: "uncertain",
  dropped: "left out",
  ambiguous_number: "check the separators",
};
const [output, backdrop] = ["output", "backdrop"].map(getElement);

// Each of these elements has an `item` with its `span` and `source_span`.
let sourceElements = [];
let wordElements = [];

function isOverlapping(first, second) {
  return Boolean(first && second) && first[0] < second[1] && second[0] < first[1];
}

/** Fill `container` with `text`, wrap each of the disjoint `items`, and return the wrappers. */
function wrapSpans(container, text, items) {
  const [characters, elements] = [Array.from(text), []];
  let position = 0;
  container.replaceChildren();
  for (const item of [...items].sort((first, second) => first.span[0] - second.span[0])) {
    const [start, end] = item.span;
    if (start < position || start === end) continue;
    const element = createElement("span", { item }, characters.slice(start, end).join(""));
    container.append(characters.slice(position, start).join(""), element);
    elements.push(element);
    position = end;
  }
  container.append(characters.slice(position).join(""));
  return elements;
}

function findWarning(warnings, sourceSpan) {
  return warnings.find(({ span }) => isOverlapping(span, sourceSpan));
}

function findAlignedElements(sourceSpan) {
  return wordElements.filter(({ item }) => isOverlapping(item.source_span, sourceSpan));
}

function highlightAlignment(sourceSpan) {
  for (const element of [...sourceElements, ...wordElements]) {
    element.classList.toggle("aligned", isOverlapping(element.item.source_span, sourceSpan));
  }
}

/** Make `element` show the alignment of `sourceSpan`, and open its correction when activated. */
function bindToSource(element, sourceText, sourceSpan) {
  for (const type of ["pointerenter", "focus"]) {
    element.addEventListener(type, () => highlightAlignment(sourceSpan));
  }
  element.addEventListener("pointerleave", ({ pointerType }) => {
    if (pointerType !== "touch") highlightAlignment(null);
  });
  element.addEventListener("blur", () => highlightAlignment(null));
  element.addEventListener("click", ({ pointerType }) => {
    if (!sourceSpan) return;
    const term = Array.from(sourceText).slice(...sourceSpan).join("");
    const translation = findAlignedElements(sourceSpan).map((word) => word.textContent).join(" ");
    // On a touch screen, moving the focus would scroll the alignment out of view.
    selectTerm(term, translation, pointerType !== "touch");
    highlightAlignment(sourceSpan);
  });
}

/** Show the input's text behind it, with the words of `translation` that can be marked. */
export function showSource(text, { words = [], warnings = [] } = {}) {
  const spans = [...warnings.map(({ span }) => span), ...words.map((word) => word.source_span)];
  const items = spans.filter(Boolean).map((span) => ({ span, source_span: span }));
  sourceElements = wrapSpans(backdrop, text, items);
  for (const element of sourceElements) {
    element.classList.toggle("doubtful", Boolean(findWarning(warnings, element.item.span)));
  }
}

function showWords(sourceText, { text, words, warnings }) {
  wordElements = wrapSpans(output, text, words);
  for (const [index, element] of wordElements.entries()) {
    const warning = findWarning(warnings, element.item.source_span);
    if (warning) Object.assign(element, { className: "doubtful", title: getLabel(warning) });
    element.setAttribute("role", "button");
    element.tabIndex = index ? -1 : 0;
    bindToSource(element, sourceText, element.item.source_span);
  }
}

function getLabel({ type }) {
  return WARNING_LABELS[type] ?? type;
}

function showWarnings(sourceText, warnings) {
  const items = warnings.slice(0, MAX_LISTED_WARNINGS).map((warning) => {
    const word = createElement("bdi", { lang: backdrop.lang }, warning.word);
    const button = createElement("button", { type: "button" }, word, ` ${getLabel(warning)}`);
    bindToSource(button, sourceText, warning.span);
    return createElement("li", {}, button);
  });
  getElement("warnings").replaceChildren(...items);
}

/** Show the first of `translations` of `sourceText`, and the others as its alternatives. */
export function showTranslations(sourceText, translations) {
  const [translation = { text: "", words: [], warnings: [], confidence: 0 }, ...others] =
    translations;
  showSource(getElement("input").value, translation);
  showWords(sourceText, translation);
  showWarnings(sourceText, translation.warnings);
  getElement("details").hidden = !translations.length;
  getElement("copy").textContent = "Copy";
  getElement("confidence-meter").value = translation.confidence;
  getElement("confidence-text").textContent =
    `Confidence ${Math.round(100 * translation.confidence)}%`;
  getElement("alternatives-section").hidden = !others.length;
  getElement("alternatives").replaceChildren(...others.map((other) => {
    const button = createElement("button", { type: "button" }, other.text);
    button.addEventListener("click", () => {
      showTranslations(sourceText, [other, ...translations.filter((item) => item !== other)]);
      wordElements[0]?.focus();
    });
    return createElement("li", {}, button);
  }));
}

// The translation is one tab stop. The arrow keys move between its words.
output.addEventListener("keydown", (event) => {
  const index = wordElements.indexOf(event.target);
  const step = getComputedStyle(output).direction === "rtl" ? -1 : 1;
  const indexByKey = {
    ArrowRight: index + step, ArrowLeft: index - step, Home: 0, End: wordElements.length - 1,
  };
  const nextElement = wordElements[indexByKey[event.key]];
  if (nextElement) {
    [event.target.tabIndex, nextElement.tabIndex] = [-1, 0];
    nextElement.focus();
  } else if (event.key === "Enter" || event.key === " ") {
    event.target.click();
  } else {
    return;
  }
  event.preventDefault();
});

// The form that saves a correction to the glossary.
import { createElement, getElement, postJson, showMessage } from "./common.js";

const [form, termField, translationField] =
  ["correction-form", "term", "term-translation"].map(getElement);

let getDirection = null;

async function showSuggestions() {
  const term = termField.value;
  getElement("suggestions").replaceChildren();
  if (!term.trim()) return;
  const suggestions = await postJson("api/suggestions", { term, ...getDirection() })
    .catch(() => []); // The form works without them.
  if (term !== termField.value) return;
  const otherSuggestions = suggestions.filter((text) => text !== translationField.value);
  getElement("suggestions").replaceChildren(...otherSuggestions.map((suggestion) => {
    const button = createElement("button", { type: "button" }, suggestion);
    button.addEventListener("click", () => {
      translationField.value = suggestion;
      translationField.focus();
    });
    return createElement("li", {}, button);
  }));
}

function focusTranslation() {
  translationField.focus();
  translationField.select();
}

/** Fill the form with `term` and its current `translation`. */
export function selectTerm(term, translation, shouldFocus = false) {
  if (form.hidden) return;
  [termField.value, translationField.value] = [term, translation];
  showMessage("correction-status", "");
  showSuggestions();
  getElement("correct").hidden = shouldFocus || !term;
  if (shouldFocus) focusTranslation();
}

async function saveCorrection(onSaved) {
  const fields = { term: termField.value, translation: translationField.value };
  try {
    const { term, translation } =
      await postJson("api/corrections", { ...fields, ...getDirection() });
    selectTerm("", "");
    showMessage("correction-status", "Saved: ", "success");
    getElement("correction-status")
      .append(createElement("bdi", {}, term), " → ", createElement("bdi", {}, translation));
    onSaved();
  } catch (error) {
    showMessage("correction-status", error.message, "error");
  }
}

export function setUpCorrections(settings, directionGetter, onSaved) {
  getDirection = directionGetter;
  if (!settings.can_correct) {
    form.hidden = true;
    showMessage("correction-hint", "Corrections need the link with the key.", "muted");
  }
  getElement("correct").addEventListener("click", focusTranslation);
  termField.addEventListener("change", showSuggestions);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    saveCorrection(onSaved);
  });
}

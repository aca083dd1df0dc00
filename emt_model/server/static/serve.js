// The page of `emt serve`: the languages, and translation while the user types.
import {
  createElement, fetchJson, getElement, loadValue, postJson, setLanguage, showMessage, storeValue,
} from "./common.js";
import { selectTerm, setUpCorrections } from "./serve-corrections.js";
import { setUpDocuments } from "./serve-documents.js";
import { showSource, showTranslations } from "./serve-translation.js";

const TYPING_DELAY_MS = 150;
const [input, sourceMenu, targetMenu] = ["input", "source", "target"].map(getElement);

let languages = [];
let direction = null;
let typingTimer = null;
let requestVersion = 0; // counts the changes that make a reply obsolete
let isRequestPending = false;

function getTargets(source) {
  return languages.find(({ code }) => code === source)?.targets ?? [];
}

function fillMenu(menu, codes, selectedCode) {
  const options = languages.filter(({ code }) => codes.includes(code))
    .map(({ code, name }) => createElement("option", { value: code }, name));
  menu.replaceChildren(...options);
  menu.value = codes.includes(selectedCode) ? selectedCode : codes[0];
  return menu.value;
}

/** Select the given languages, or the first valid ones. */
function setDirection(requestedSource, requestedTarget) {
  const sources = languages.filter(({ targets }) => targets.length).map(({ code }) => code);
  const source = fillMenu(sourceMenu, sources, requestedSource);
  const target = fillMenu(targetMenu, getTargets(source), requestedTarget);
  direction = { source, target };
  storeValue("direction", direction);
  getElement("swap").disabled = !getTargets(target).includes(source);
  for (const id of ["input", "backdrop", "term"]) setLanguage(getElement(id), source);
  for (const id of ["output", "alternatives", "term-translation", "suggestions"]) {
    setLanguage(getElement(id), target);
  }
  selectTerm("", "");
  showTranslations("", []);
  scheduleTranslation(0);
}

function scheduleTranslation(delay) {
  requestVersion += 1;
  showSource(input.value);
  getElement("output").classList.add("stale");
  clearTimeout(typingTimer);
  typingTimer = setTimeout(translateInput, delay);
}

/** Translate the input. At most one request is pending, so typing cannot flood the server. */
async function translateInput() {
  if (isRequestPending || !direction) return;
  const [version, text] = [requestVersion, input.value];
  let [translations, message] = [[], ""];
  isRequestPending = true;
  try {
    if (text.trim()) translations = await postJson("api/translate", { text, ...direction });
  } catch (error) {
    message = error.message;
  }
  isRequestPending = false;
  if (version !== requestVersion) return translateInput();
  getElement("output").classList.remove("stale");
  showMessage("status", message, "error");
  showTranslations(text, translations);
}

function swapLanguages() {
  const output = getElement("output");
  if (output.textContent && !output.classList.contains("stale")) input.value = output.textContent;
  setDirection(direction.target, direction.source);
}

async function copyTranslation() {
  try {
    await navigator.clipboard.writeText(getElement("output").textContent);
  } catch {
    // The clipboard API is unavailable over plain HTTP, except on loopback.
    getSelection().selectAllChildren(getElement("output"));
    if (!document.execCommand("copy")) return;
  }
  getElement("copy").textContent = "Copied";
}

async function setUpPage() {
  let settings;
  [languages, settings] = await Promise.all([fetchJson("languages"), fetchJson("api/settings")]);
  setUpCorrections(settings, () => direction, () => scheduleTranslation(0));
  setUpDocuments(settings, () => direction);
  sourceMenu.addEventListener("change", () => {
    const isSwapped = sourceMenu.value === direction.target;
    setDirection(sourceMenu.value, isSwapped ? direction.source : direction.target);
  });
  targetMenu.addEventListener("change", () => setDirection(direction.source, targetMenu.value));
  getElement("swap").addEventListener("click", swapLanguages);
  getElement("copy").addEventListener("click", copyTranslation);
  input.addEventListener("input", () => scheduleTranslation(TYPING_DELAY_MS));
  const storedDirection = loadValue("direction");
  setDirection(storedDirection?.source, storedDirection?.target);
  input.focus();
}

setUpPage().catch((error) => showMessage("status", error.message, "error"));

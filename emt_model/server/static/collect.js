import {
  buildUrl, getElement, getLanguageName, loadValue, postJson, setLanguage, showMessage, storeValue,
} from "./common.js";

const IME_KEY_CODE = 229; // Safari ends a composition before it sends the confirming Enter
const captionField = getElement("caption");
const wordSegmenter = Intl.Segmenter && new Intl.Segmenter(undefined, { granularity: "word" });
const speaker = loadValue("speaker") ?? generateSpeakerId();
storeValue("speaker", speaker);

let assignedTask = null; // the server's current assignment
let displayedTask = null; // differs from `assignedTask` while the last caption is edited
let lastSaved = null;
let draftName = null;
let isBusy = false;

function generateSpeakerId() {
  // crypto.randomUUID is unavailable over plain HTTP. The prefix keeps a spreadsheet cell text.
  const bytes = crypto.getRandomValues(new Uint8Array(6));
  return `s${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

function countWords(text) {
  if (!wordSegmenter) return text.split(/\s+/).filter(Boolean).length;
  return [...wordSegmenter.segment(text)].filter((segment) => segment.isWordLike).length;
}

function showStatus(message, className = "") {
  showMessage("status", message, className);
  if (className === "error") getElement("status").scrollIntoView({ block: "nearest" });
}

function showLength() {
  const wordCount = countWords(captionField.value);
  getElement("length").textContent =
    `Aim for about ${displayedTask.word_count} words. You have ${wordCount}.`;
  getElement("length").classList.toggle("success", wordCount >= displayedTask.word_count);
}

function showTask(task, text = "") {
  displayedTask = task;
  getElement("task").hidden = !task;
  getElement("finished").hidden = Boolean(task);
  getElement("edit").hidden = !lastSaved || task === lastSaved.task;
  if (!task) return getElement("finished").focus();
  getElement("image").removeAttribute("src"); // or the previous image stays during the download
  getElement("image").src = buildUrl(`images/${task.image_id}`);
  getElement("skip").textContent = task === lastSaved?.task ? "Cancel" : "Skip →";
  getElement("example").hidden = !task.example;
  if (task.example) {
    getElement("example-text").textContent = task.example.text;
    setLanguage(getElement("example-text"), task.example.language);
  }
  captionField.value = text;
  captionField.focus({ preventScroll: true });
  showLength();
}

/** Show the unsaved draft if there is one, and otherwise the assigned image. */
function showPendingTask() {
  const draft = loadValue(draftName);
  if (draft?.text) showTask(draft.task, draft.text);
  else showTask(assignedTask);
}

function showState({ language, instructions, max_characters, task, progress }) {
  const formatCount = (count) => count.toLocaleString("en");
  getElement("progress-text").textContent =
    `${formatCount(progress.saved_count)} of ${formatCount(progress.target_count)}` +
    ` · ${formatCount(progress.own_count)} by you`;
  getElement("progress").max = progress.target_count;
  getElement("progress").value = progress.saved_count;
  getElement("instructions").textContent = instructions ??
    `Write one sentence in ${getLanguageName(language)}: who or what is there, what is happening, and where.`;
  setLanguage(captionField, language);
  captionField.maxLength = max_characters;
  draftName = `draft ${language} ${buildUrl("")}`;
  assignedTask = task;
  showPendingTask();
}

/** Post to `path`, and show the state in the reply. A failure leaves the page as it is. */
async function sendRequest(path, fields, onSuccess = () => {}) {
  if (isBusy) return;
  document.body.setAttribute("aria-busy", (isBusy = true));
  try {
    const state = await postJson(path, { speaker, ...fields });
    onSuccess();
    showState(state);
  } catch (error) {
    showStatus(error.message, "error");
  } finally {
    document.body.setAttribute("aria-busy", (isBusy = false));
  }
}

function isEditing() {
  return displayedTask === lastSaved?.task;
}

function saveCaption(event) {
  event.preventDefault();
  const [task, caption, wasEditing] = [displayedTask, captionField.value, isEditing()];
  sendRequest("api/captions", { image_id: task.image_id, caption }, () => {
    if (!wasEditing) storeValue(draftName, null);
    lastSaved = { task: { ...task }, caption };
    showStatus("Saved.", "success");
  });
}

function skipImage() {
  showStatus("");
  if (isEditing()) return showPendingTask();
  storeValue(draftName, null);
  sendRequest("api/skip", { image_id: displayedTask.image_id });
}

getElement("form").addEventListener("submit", saveCaption);
getElement("skip").addEventListener("click", skipImage);
getElement("edit").addEventListener("click", () => {
  if (isBusy) return;
  showStatus("");
  showTask(lastSaved.task, lastSaved.caption);
});
getElement("image").addEventListener("error", () => {
  showStatus("The image did not load. Reload the page, or skip the image.", "error");
});
captionField.addEventListener("input", () => {
  if (!isEditing()) storeValue(draftName, { task: displayedTask, text: captionField.value });
  showStatus("");
  showLength();
});
captionField.addEventListener("keydown", (event) => {
  const isComposing = event.isComposing || event.keyCode === IME_KEY_CODE;
  if (event.key === "Enter" && !isComposing) saveCaption(event);
});
sendRequest("api/task", {});

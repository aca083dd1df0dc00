// The form that translates an uploaded document.
import { createElement, fetchJson, getElement, showMessage } from "./common.js";

const BYTES_PER_MEGABYTE = 1_000_000;
const [form, fileField, columnChoices] = ["document-form", "file", "column-choices"].map(getElement);

let abortController = null;

function showBusy(isBusy) {
  const [submitButton, cancelButton] = ["translate-document", "cancel-document"].map(getElement);
  const [visibleButton, hiddenButton] =
    isBusy ? [cancelButton, submitButton] : [submitButton, cancelButton];
  visibleButton.hidden = false;
  if (document.activeElement === hiddenButton) visibleButton.focus();
  hiddenButton.hidden = true;
}

/** Upload the file with `fields`. Return the reply, or null after showing an error. */
async function uploadFile(path, fields, message, maxBytes) {
  const [file] = fileField.files;
  if (file.size > maxBytes) {
    const limit = `${maxBytes / BYTES_PER_MEGABYTE} MB`;
    showMessage("document-status", `The file is larger than the limit of ${limit}.`, "error");
    return null;
  }
  const body = new FormData();
  for (const [name, value] of [["file", file], ...fields]) body.append(name, value);
  abortController?.abort();
  const { signal } = (abortController = new AbortController());
  showMessage("document-status", message, "muted");
  showBusy(true);
  try {
    const reply = await fetchJson(path, { method: "POST", body, signal });
    showMessage("document-status", "");
    return reply;
  } catch (error) {
    if (!signal.aborted) showMessage("document-status", error.message, "error");
    return null;
  } finally {
    if (!signal.aborted) showBusy(false);
  }
}

function cancelUpload() {
  abortController?.abort();
  showMessage("document-status", "");
  showBusy(false);
}

async function showColumns(settings, source) {
  cancelUpload();
  getElement("columns").hidden = true;
  columnChoices.replaceChildren();
  const extension = fileField.files[0]?.name.split(".").pop().toLowerCase();
  const format = settings.formats.find(({ extensions }) => extensions.includes(extension));
  if (!format?.has_columns) return;
  const names = await uploadFile("api/columns", [], "Reading…", settings.max_upload_bytes);
  if (!names?.length) return;
  columnChoices.replaceChildren(...names.map((name) => {
    const checked = names.length === 1 || name.toLowerCase() === source.toLowerCase();
    const checkbox = createElement("input", { type: "checkbox", value: name, checked });
    return createElement("label", {}, checkbox, createElement("bdi", {}, name));
  }));
  getElement("columns").hidden = false;
}

async function translateDocument(settings, direction) {
  const columns = [...columnChoices.querySelectorAll(":checked")].map(({ value }) => value);
  if (!getElement("columns").hidden && !columns.length) {
    return showMessage("document-status", "Select the columns to translate.", "error");
  }
  const fields = [...Object.entries(direction), ...columns.map((name) => ["column", name])];
  const reply =
    await uploadFile("translate_file", fields, "Translating…", settings.max_upload_bytes);
  if (!reply) return;
  // A relative link also works behind a proxy that changes the scheme or adds a path.
  const href = `download_file/${reply.translatedFileUrl.split("/").pop()}`;
  const link = createElement("a", { href, download: "" }, "Download the translation");
  getElement("document-status").append(link);
}

export function setUpDocuments(settings, getDirection) {
  fileField.addEventListener("change", () => showColumns(settings, getDirection().source));
  getElement("cancel-document").addEventListener("click", cancelUpload);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    translateDocument(settings, getDirection());
  });
}

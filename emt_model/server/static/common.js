// Helpers shared by all pages.

const REQUEST_TIMEOUT_MS = 30_000;
const accessKey = new URLSearchParams(location.search).get("key");

export function getElement(id) {
  return document.getElementById(id);
}

/** Return `path` with the access key of the page's own link. */
export function buildUrl(path) {
  return accessKey ? `${path}?${new URLSearchParams({ key: accessKey })}` : path;
}

/** Return a new element. Strings in `children` become text nodes. */
export function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

export function showMessage(id, message, className = "") {
  Object.assign(getElement(id), { textContent: message, className });
}

/** Post `body` as JSON and return the reply. */
export function postJson(path, body) {
  return fetchJson(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout?.(REQUEST_TIMEOUT_MS),
  });
}

/** Return the JSON reply to a request. The message of a thrown error is for the user. */
export async function fetchJson(path, options) {
  let response;
  try {
    response = await fetch(buildUrl(path), options);
  } catch {
    throw new Error("The server cannot be reached. Check the connection, then try again.");
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Error(reply?.error ?? `The request failed with status ${response.status}.`);
}

/** Return the value stored under `name`, or null. A browser may deny access to its storage. */
export function loadValue(name) {
  try {
    return JSON.parse(localStorage.getItem(name));
  } catch {
    return null;
  }
}

export function storeValue(name, value) {
  try {
    localStorage.setItem(name, JSON.stringify(value));
  } catch {
    // Without storage, the value lasts until the page is reloaded.
  }
}

/** Set `lang` and `dir` of `element`. A right-to-left language keeps its direction when empty. */
export function setLanguage(element, code) {
  element.lang = code;
  try {
    const locale = new Intl.Locale(code).maximize();
    const textInfo = locale.getTextInfo?.() ?? locale.textInfo;
    element.dir = textInfo?.direction === "rtl" ? "rtl" : "auto";
  } catch {
    element.dir = "auto";
  }
}

/** Return the English name of a language, or `code` if the browser has none. */
export function getLanguageName(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

// The server renders every result from templates that escape all values, so this script only
// sends requests and inserts their HTML. Any other string is set as `textContent`.

const getElement = (id) => document.getElementById(id);
const BASE64_EXPANSION = 4 / 3;
// Holding an arrow key in the list of texts should not request an explanation for each row.
const SELECTION_DELAY_MILLISECONDS = 150;

let submittedBody = null;
// The chosen rival also applies to the other texts of the same submission.
let against = null;
let controller = new AbortController();
let selectionTimer = null;

async function post(path, body, signal, accept = "text/html") {
  const headers = { "Content-Type": "application/json", Accept: accept };
  const token = getElement("token").value.trim();
  if (token) headers.Authorization = `Bearer ${encodeToken(token)}`;
  const options = { method: "POST", headers, body: JSON.stringify(body), signal };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer; check that it is running, and try again.");
  });
  if (response.status === 401) {
    getElement("token-field").hidden = false;
    getElement("token").focus();
    throw new Error("Enter the server's access token, and try again.");
  }
  if (!response.ok) {
    const error = await response.json().catch(() => ({}));
    throw new Error(error.detail ?? `The server answered with status ${response.status}.`);
  }
  return response;
}

// A header cannot hold other characters, and no valid token has any.
const encodeToken = (token) => token.replace(/[^!-~]/g, "?");

/** Cancel the running task, then run `task` with a progress bar and report its error. */
async function runTask(description, task) {
  clearTimeout(selectionTimer);
  controller.abort();
  const { signal } = (controller = new AbortController());
  getElement("error").textContent = "";
  setStatus(description, true);
  try {
    setStatus(await task(signal), false);
  } catch (error) {
    if (signal.aborted) return;
    setStatus("", false);
    getElement("error").textContent = error.message;
  }
}

function setStatus(description, isBusy) {
  getElement("status").textContent = description;
  getElement("progress").hidden = !isBusy;
  getElement("explanation").ariaBusy = String(isBusy);
}

function encodeFile(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read; zip a directory first.`));
    reader.readAsDataURL(file);
  });
}

async function readInput() {
  const files = [...getElement("files").files];
  if (!files.length) {
    const text = getElement("text").value.toWellFormed();
    if (!text.trim()) throw new Error("Paste a text or choose a file first.");
    return { texts: [text] };
  }
  const maxBytes = getElement("form").dataset.maxBytes / BASE64_EXPANSION;
  if (files.reduce((total, file) => total + file.size, 0) > maxBytes) {
    throw new Error(`The files exceed the limit of ${maxBytes / 1e6} MB; choose fewer.`);
  }
  return { files: await Promise.all(files.map(encodeFile)) };
}

async function predict(signal) {
  getElement("results").replaceChildren();
  getElement("explanation").replaceChildren();
  getElement("download").hidden = true;
  const body = { ...(await readInput()), open_set: getElement("open-set").checked };
  getElement("results").innerHTML = await (await post("page/results", body, signal)).text();
  if (!getSelectedText()) throw new Error("The files contain no text; choose another file.");
  submittedBody = body;
  against = null;
  getElement("download").hidden = false;
  setStatus("Scoring the words…", true);
  return explain(signal);
}

const getSelectedText = () => document.querySelector("[name=index]:checked");

async function explain(signal) {
  const body = { ...submittedBody, index: Number(getSelectedText().value), against };
  const html = await (await post("page/explanation", body, signal)).text();
  const hadFocus = document.activeElement.id === "against";
  getElement("explanation").innerHTML = html;
  if (hadFocus) getElement("against").focus();
  const textCount = document.getElementsByName("index").length;
  return textCount > 1 ? `${textCount.toLocaleString("en")} texts. Select one to explain.` : "Done.";
}

async function downloadCsv(signal) {
  const blob = await (await post("predict", submittedBody, signal, "text/csv")).blob();
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: "predictions.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return "Downloaded predictions.csv.";
}

const submitForm = () => getElement("form").requestSubmit();

function submitFiles() {
  if (getElement("files").files.length) submitForm();
}

getElement("form").addEventListener("submit", (event) => {
  event.preventDefault();
  runTask("Predicting…", predict);
});
// The input that changed last is the one that is submitted.
getElement("text").addEventListener("input", () => (getElement("files").value = ""));
getElement("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submitForm();
});
getElement("files").addEventListener("change", submitFiles);
getElement("open-set").addEventListener("change", () => submittedBody && submitForm());
getElement("download").addEventListener("click", () => runTask("Writing the CSV…", downloadCsv));
getElement("results").addEventListener("change", () => {
  clearTimeout(selectionTimer);
  controller.abort();
  // The previous text's explanation must not stay on display if the next request fails.
  getElement("explanation").replaceChildren();
  const explainSelection = () => runTask("Scoring the words…", explain);
  selectionTimer = setTimeout(explainSelection, SELECTION_DELAY_MILLISECONDS);
});
getElement("explanation").addEventListener("change", ({ target }) => {
  against = JSON.parse(target.value);
  runTask("Scoring the words…", explain);
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  getElement("files").files = event.dataTransfer.files;
  submitFiles();
});

// The server renders every result from templates that escape all values, so this script only
// sends requests and inserts their HTML. Any other string is set as `textContent`.

const getElement = (id) => document.getElementById(id);
// Holding an arrow key in the list of texts should not request an explanation for each row.
const SELECTION_DELAY_MILLISECONDS = 150;

// A promise of the last submitted text or files, and the request whose results are on display.
let submittedInput = null;
let displayedBody = null;
// The chosen rival also applies to the other texts of the same submission.
let against = null;
let selectionTimer = null;
// The running tasks by function. A task cancels only the previous run of its own function.
const runningTasks = new Map();

async function sendRequest(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const token = getElement("token").value.trim();
  // A header cannot hold other characters, and no valid token has any.
  if (token) headers.Authorization = `Bearer ${token.replace(/[^!-~]/g, "?")}`;
  const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer; check that it is running, and try again.");
  });
  if (response.status === 401) {
    getElement("token-field").hidden = false;
    getElement("token").focus();
    throw new Error("Enter the server's access token.");
  }
  if (!response.ok) {
    const error = await response.json().catch(() => ({}));
    throw new Error(error.detail ?? `The server answered with status ${response.status}.`);
  }
  return response;
}

/** Run `task` with a progress bar, and report its error. */
async function runTask(task, description) {
  cancelTask(task);
  const controller = new AbortController();
  runningTasks.set(task, { controller, description });
  getElement("error").textContent = "";
  showStatus();
  try {
    await task(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) getElement("error").textContent = error.message;
  }
  if (!controller.signal.aborted) runningTasks.delete(task);
  showStatus();
}

function cancelTask(task) {
  runningTasks.get(task)?.controller.abort();
  runningTasks.delete(task);
}

function showStatus() {
  const descriptions = [...runningTasks.values()].map((task) => task.description);
  getElement("status").textContent = descriptions.join(" ") || (displayedBody ? "Done." : "");
  getElement("progress").hidden = !runningTasks.size;
  getElement("download").hidden = !displayedBody;
  getElement("explanation").ariaBusy = String(runningTasks.has(explain));
}

async function showCandidates(signal) {
  const { labels } = await (await sendRequest("model", undefined, signal)).json();
  getElement("candidates").textContent = `Candidate authors (${labels.length}): ${labels.join(", ")}`;
}

function encodeFile(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read; zip a directory first.`));
    reader.readAsDataURL(file);
  });
}

/** Return the pasted text or the chosen files. A file that cannot be sent is named and left out. */
async function readInput() {
  const chosenFiles = [...getElement("files").files];
  if (!chosenFiles.length) {
    const text = getElement("text").value.toWellFormed();
    if (!text.trim()) throw new Error("Paste a text or choose a file first.");
    return { texts: [text] };
  }
  const maxBytes = Number(getElement("form").dataset.maxBytes);
  const limit = `the limit of ${maxBytes / 1e6} MB`;
  if (chosenFiles.reduce((sum, { size }) => sum + (size > maxBytes ? 0 : size), 0) > maxBytes) {
    throw new Error(`Together, the files exceed ${limit}; remove some.`);
  }
  const results = await Promise.allSettled(
    chosenFiles.map(async (file) => {
      if (file.size <= maxBytes) return encodeFile(file);
      throw new Error(`${file.name} exceeds ${limit}; split it, or save it as plain text.`);
    }),
  );
  const files = results.flatMap(({ value }) => value ?? []);
  const messages = results.flatMap(({ reason }) => reason?.message ?? []).join(" ");
  if (!files.length) throw new Error(messages);
  getElement("skipped").textContent = messages && `Left out: ${messages}`;
  return { files };
}

const getSelectedText = () => document.querySelector("[name=index]:checked");

/** List the predictions for `submittedInput`. Those on display remain until the new ones arrive. */
async function predict(signal) {
  const body = { ...(await submittedInput), open_set: getElement("open-set").checked };
  const html = await (await sendRequest("page/results", body, signal)).text();
  const selectedIndex = getSelectedText()?.value ?? 0;
  getElement("results").innerHTML = html;
  document.getElementsByName("index")[selectedIndex].checked = true;
  displayedBody = body;
  explainSelection();
}

async function explain(signal) {
  const body = { ...displayedBody, index: Number(getSelectedText().value), against };
  let html = "";
  try {
    html = await (await sendRequest("page/explanation", body, signal)).text();
  } finally {
    // After a failure, the previous evidence would contradict the rival menu.
    const hadFocus = document.activeElement.id === "against";
    if (!signal.aborted) getElement("explanation").innerHTML = html;
    if (hadFocus) getElement("against")?.focus();
  }
}

const explainSelection = () => runTask(explain, "Scoring the words…");

async function downloadCsv(signal) {
  const blob = await (await sendRequest("page/predictions.csv", displayedBody, signal)).blob();
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: "predictions.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function clearExplanation() {
  clearTimeout(selectionTimer);
  cancelTask(explain);
  getElement("explanation").replaceChildren();
}

function clearResults() {
  cancelTask(predict);
  clearExplanation();
  for (const id of ["results", "skipped", "error"]) getElement(id).replaceChildren();
  submittedInput = displayedBody = against = null;
  showStatus();
}

function submitInput() {
  clearResults();
  submittedInput = readInput();
  runTask(predict, "Predicting…");
}

/** Make `files` the chosen ones, and show a button that removes each. */
function setFiles(files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  getElement("files").files = transfer.files;
  const buttons = files.map((file) =>
    Object.assign(document.createElement("button"), {
      type: "button",
      textContent: file.name,
      ariaLabel: `Remove ${file.name}`,
      onclick: () => submitFiles(files.filter((other) => other !== file)),
    }),
  );
  getElement("chosen-files").replaceChildren(...buttons);
}

function submitFiles(files) {
  setFiles([...files]);
  if (getElement("files").files.length) submitInput();
  else clearResults();
}

getElement("form").addEventListener("submit", (event) => {
  event.preventDefault();
  submitInput();
});
// The input that changed last is the one that is submitted.
getElement("text").addEventListener("input", () => setFiles([]));
getElement("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submitInput();
});
getElement("files").addEventListener("change", ({ target }) => submitFiles(target.files));
getElement("token").addEventListener("change", () => runTask(showCandidates, "Connecting…"));
getElement("open-set").addEventListener("change", () => {
  if (submittedInput) runTask(predict, "Predicting…");
});
getElement("download").addEventListener("click", () => runTask(downloadCsv, "Writing the CSV…"));
getElement("results").addEventListener("change", () => {
  clearExplanation();
  selectionTimer = setTimeout(explainSelection, SELECTION_DELAY_MILLISECONDS);
});
getElement("explanation").addEventListener("change", ({ target }) => {
  if (target.id !== "against") return;
  against = JSON.parse(target.value);
  explainSelection();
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
  submitFiles(event.dataTransfer.files);
});

runTask(showCandidates, "Connecting…");

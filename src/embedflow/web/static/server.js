// Asking the app, and following the run that answers.

// POSTs `body` if there is one. Gives `{value}`, or `{error}` with a message for the user.
export async function ask(path, body) {
  const isFiles = body instanceof FormData;
  const json = body && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && { method: "POST", ...(isFiles ? { body } : json) }).catch(() => null);
  if (!response) {
    const other = isFiles ? " If so, the file may have changed since: choose it again." : "";
    return { error: `The app does not answer. Is “embedflow app” still running?${other}` };
  }
  if (response.ok) return { value: await response.json() };
  if (response.status === 413) return { error: isFiles ? "The upload is too large." : "The text is too long. Paste the abstract alone." };
  const fault = await response.json().catch(() => ({ detail: `The app failed to answer (status ${response.status}).` }));
  return { error: fault.detail, isUnavailable: response.status === 503 };
}

// Sends the files as a form with these further fields. A list gives a field for each item.
export async function upload(path, files, fields = {}) {
  const most = Number(document.querySelector("input[type=file]").dataset.megabytes);
  const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 1e6;
  if (megabytes > most) return { error: `The upload has ${Math.ceil(megabytes)} MB, and the app takes ${most} MB.` };
  const form = new FormData();
  for (const [name, values] of Object.entries({ files, ...fields })) {
    for (const value of [values ?? []].flat()) form.append(name, value);
  }
  return ask(path, form);
}

// Calls `onRun` with the run, its `caveats`, and the answers for its `catalogue` and `map`: now, and
// whenever another run has arrived. Gives a function that looks again, and gives that same object.
export function followRun(onRun, { withMap = true } = {}) {
  let [known, loading] = [undefined, null];
  const load = async (status) => {
    const [catalogue, map] = await Promise.all([ask("/api/journals"), withMap && ask("/api/map")]);
    const loaded = { run: status.value?.run, caveats: status.value?.caveats ?? [], catalogue, map };
    onRun(loaded);
    return loaded;
  };
  const look = async () => {
    const status = await ask("/api/run");
    if (!loading || (status.value && status.value.run !== known)) [known, loading] = [status.value?.run, load(status)];
    return loading;
  };
  addEventListener("focus", look);
  look();
  return look;
}

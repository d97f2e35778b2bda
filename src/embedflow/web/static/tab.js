// What a page keeps across a reload, Back and the menu. It is in this browser tab alone.

export const recall = (key) => JSON.parse(sessionStorage.getItem(key));

// A tab has room for some 5 million characters, and a batch must leave enough for a manuscript.
const MOST_CHARACTERS = 4_000_000;

// Gives false if the tab has no room for it.
export function keep(key, value) {
  const text = JSON.stringify(value);
  sessionStorage.removeItem(key);
  try {
    if (text.length <= MOST_CHARACTERS) sessionStorage.setItem(key, text);
  } catch {
    // It is full.
  }
  return key in sessionStorage;
}

// The named fields inside `container`, which are kept as they are typed.
export function keptFields(key, container, { except = null, onChange = () => {} } = {}) {
  const controls = [...container.querySelectorAll("[name]")].filter((control) => !except?.contains(control));
  const read = () => Object.fromEntries(
    controls
      .filter((control) => control.type !== "radio" || control.checked)
      .map((control) => [control.name, control.type === "checkbox" ? control.checked : control.value]),
  );
  const empty = read();
  const show = (values) => {
    for (const control of controls.filter(({ name }) => name in values)) {
      const value = values[control.name];
      if (control.type === "radio") control.checked = control.value === value;
      else control[control.type === "checkbox" ? "checked" : "value"] = value;
    }
  };
  const write = (values) => {
    show(values);
    keep(key, read());
    onChange();
  };
  for (const control of controls) control.addEventListener("input", () => write({}));
  show(recall(key) ?? {});
  return { empty, read, write };
}

// A page that Back takes from the browser's memory would miss what other pages have changed since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// A form as it was when it was submitted, to be sent later. A page may change or remove its own at once.

// The page may replace any of these later.
const { apply } = Reflect;
const { URL, DataTransfer } = window;
const { submit } = HTMLFormElement.prototype;
const { append, getAttribute } = Element.prototype;

/** A field's name hides the form's property of that name. */
export const settingOf = (form: HTMLFormElement, submitter: Element | null, name: string): string | null =>
  submitter?.getAttribute(`form${name}`) ?? apply(getAttribute, form, [name]);

export const actionOf = (form: HTMLFormElement, submitter: Element | null) =>
  URL.parse(settingOf(form, submitter, "action") || document.URL, document.baseURI);

function fieldFor(name: string, value: FormDataEntryValue) {
  if (typeof value === "string") return Object.assign(document.createElement("input"), { type: "hidden", name, value });
  const chosen = new DataTransfer();
  if (value.name) chosen.items.add(value);
  return Object.assign(document.createElement("input"), { type: "file", name, files: chosen.files });
}

/** Gives the function that sends it, to the window of that name. */
export function copyForm(form: HTMLFormElement, submitter: Element | null, data: FormData, action: string) {
  const copy = Object.assign(document.createElement("form"), { action });
  for (const name of ["method", "enctype", "accept-charset"]) copy.setAttribute(name, settingOf(form, submitter, name) ?? "");
  const fields = [...data].map(([name, value]) => fieldFor(name, value));
  return (target: string) => {
    const holder = Object.assign(document.createElement("div"), { hidden: true });
    copy.target = target;
    holder.attachShadow({ mode: "open" }).append(copy);
    apply(append, copy, fields);
    document.documentElement.append(holder);
    apply(submit, copy, []);
    holder.remove();
  };
}

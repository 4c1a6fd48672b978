// @ts-check
// Password fields, and typing secrets into them.

const passwordFields = new WeakSet();
// A "show password" switch may build a new, plain field under the same id or name.
const passwordKeys = new Set();
const PASSWORD_KEY = /(^|[^a-z])(pass(word|wd|phrase)|pwd)[^a-z]*(confirm(ation)?|again|repeat)?$/;
const PASSWORD_LABEL = /^((your|current|old|new|confirm|repeat|retype|enter) )*pass(word|phrase|code)( again)?\W*$/i;

function isPasswordField(element) {
  if (passwordFields.has(element)) return true;
  if (!/^(input|textarea)$/.test(element.localName) ? !isEditingHost(element) : !takesText(element)) return false;
  const keys = [element.id, element.name].filter(Boolean);
  const isMasked = element.type === "password" || /^(disc|circle|square)$/.test(styleOf(element).webkitTextSecurity);
  if (!isMasked && !isShownPassword(element, keys)) return false;
  passwordFields.add(element);
  if (isMasked) for (const key of keys) passwordKeys.add(key);
  return true;
}

function isShownPassword(field, keys) {
  // Search and address boxes say `new-password` to keep the browser's suggestions off their own.
  if (field.localName !== "input" || field.type === "search" || field.role === "combobox" || field.ariaAutoComplete) return false;
  if (/\b(current|new)-password\b/i.test(field.getAttribute("autocomplete") ?? "")) return true;
  const labels = [field.ariaLabel, field.placeholder, ...labelsOf(field).map((label) => label.textContent)];
  return (
    keys.some((key) => passwordKeys.has(key) || PASSWORD_KEY.test(key.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase())) ||
    labels.some((label) => PASSWORD_LABEL.test(label?.trim() ?? ""))
  );
}

/** Keys go to whichever frame has the focus, and any frame can take it. An edit made here cannot leave this document. */
function insertInto(field, text, append) {
  field.focus({ preventScroll: true });
  document.execCommand("selectAll");
  if (append) getSelection()?.modify("move", "forward", "documentboundary");
  document.execCommand("insertText", false, text);
}

expose({
  filledPasswords() {
    const fields = [...allRoots()].flatMap((root) => [...root.querySelectorAll("input")]);
    return fields.filter((field) => field.value && isPasswordField(field)).map((field) => [self.origin, field.value]);
  },
  async insertSecret(text, append, acrossBoxes) {
    if (!acrossBoxes) return insertInto(typingInto, text, append);
    let rest = text.replace(/[\s/.-]/g, "");
    for (const box of boxesFrom(typingInto)) {
      const room = Math.max(box.maxLength, 1);
      if (rest) insertInto(box, rest.slice(0, room), false);
      rest = rest.slice(room);
      await nextTask();
    }
  },
});

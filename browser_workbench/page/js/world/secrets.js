// @ts-check
// Password fields, and typing secrets into them.

const passwordFields = new WeakSet();
// A "show password" switch may build a new, plain field under the same id or name.
const passwordKeys = new Set();
const PASSWORD_KEY = /(^|[^a-z])(pass(word|wd|phrase)|pwd)[^a-z]*(confirm(ation)?|again|repeat)?$/;
const PASSWORD_LABEL = /^((your|current|old|new|confirm|repeat|retype|enter) )*pass(word|phrase|code)( again)?\W*$/i;
// What a browser's autofill knows a field by. Sites mark such fields `new-password` to keep its suggestions away.
const AUTOFILLED =
  /\b(e ?mail|(user|first|last|full|sur)?name|user|company|organi[sz]ation|address|street|city|town|state|country|zip|post(al|code)|phone|mobile|tel|date|birthday|search|title|amount)\b/;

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
  const mark = /\b(current|new)-password\b/.exec(field.getAttribute("autocomplete")?.toLowerCase() ?? "")?.[1];
  const labels = [field.ariaLabel, field.placeholder, ...labelsOf(field).map((label) => label.textContent)];
  const naming = wordsOfKey([...keys, ...labels].join(" ")).replace(/[^a-z]+/g, " ");
  const isAutofilled = /^(email|url)$/.test(field.type) || AUTOFILLED.test(naming);
  if (mark === "current" || (mark && (!isAutofilled || /\b(pass|pwd?\b|pin\b|secret|key\b|token)/.test(naming)))) return true;
  return (
    keys.some((key) => passwordKeys.has(key) || PASSWORD_KEY.test(wordsOfKey(key))) ||
    labels.some((label) => PASSWORD_LABEL.test(label?.trim() ?? ""))
  );
}

function wordsOfKey(key) {
  return key.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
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

// Tells what the page copies, and lets it read or paste only what the task's pages have copied.
// The system's clipboard is the user's, and a headless browser's is shared by all its tasks.

import { afterListeners, type Clip, hold, listen, onCommand, personHasPage, send } from "./notices.ts";
import { begin, finish } from "./work.ts";
import { after, wrap } from "./wrapping.ts";

declare const CHANNEL: string;

const { apply } = Reflect;
const { Blob, ClipboardEvent, DataTransfer, File } = window;
const TEXT = "text/plain";
const LARGEST_PICTURE = 10_000_000;

/** The task's clipboard, while an action may paste. */
let pasting: Clip | null = null;
/** The text that `type` has pasted in this action. An editor may go on to read the clipboard. */
let typed: Clip | null = null;
let written: { data: DataTransfer | null; clip: Clip } | undefined;

function copied(clip: Clip) {
  if (personHasPage() || !Object.values(clip).some(Boolean)) return;
  pasting &&= clip;
  send({ notice: { kind: "copied", clip } });
}

const isPicture = (type: string) => type === "image/png";

function blobOf(clip: Clip, type: string) {
  return new Blob([isPicture(type) ? Uint8Array.from(atob(clip[type].split(",")[1]), (byte) => byte.charCodeAt(0)) : clip[type]], { type });
}

async function clipOf([item]: ClipboardItem[]) {
  const clip: Clip = {};
  for (const type of item?.types ?? []) {
    const blob = await item.getType(type);
    if (!isPicture(type)) clip[type] = await blob.text();
    else if (blob.size <= LARGEST_PICTURE) {
      const reader = new FileReader();
      reader.readAsDataURL(blob);
      await new Promise((loaded) => listen(reader, "loadend", loaded));
      clip[type] = reader.result as string;
    }
  }
  return clip;
}

function focusedField() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused instanceof HTMLInputElement || focused instanceof HTMLTextAreaElement ? focused : null;
}

function selected(): Clip {
  const [field, selection] = [focusedField(), getSelection()];
  if (field?.type === "password") return {};
  const inField = field?.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0);
  return { [TEXT]: inField || (selection?.toString() ?? "") };
}

function noteCopy(event: Event) {
  if (!event.isTrusted) return;
  const { clip } = (written = { data: (event as ClipboardEvent).clipboardData, clip: {} });
  afterListeners(event, () => copied(event.defaultPrevented ? clip : selected()));
}

const comparable = (text = "") => text.replace(/\s+/g, "");

/** The browser's own paste goes ahead only if it holds what the task copied. */
function guardPaste(event: Event) {
  const clip = pasting;
  if (!clip || !event.isTrusted) return;
  const text = clip[TEXT] ?? "";
  if (text.trim() && comparable((event as ClipboardEvent).clipboardData?.getData(TEXT)) === comparable(text)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const clipboardData = new DataTransfer();
  for (const type of Object.keys(clip)) {
    if (isPicture(type)) clipboardData.items.add(new File([blobOf(clip, type)], "image.png", { type }));
    else clipboardData.setData(type, clip[type]);
  }
  const own = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  if (clipboardData.types.length && (focusedField() ?? event.composedPath()[0]).dispatchEvent(own) && text) document.execCommand("insertText", false, text);
}

function noteTypedPaste(event: Event) {
  if (!event.isTrusted && !pasting) typed = { [TEXT]: (event as ClipboardEvent).clipboardData?.getData(TEXT) ?? "" };
}

function listenToEditing() {
  for (const type of ["copy", "cut"]) listen(window, type, noteCopy, true);
  listen(window, "paste", guardPaste, true);
  listen(window, "paste", noteTypedPaste, true);
}

function noteWrites(name: string, read: (given: never) => Clip | Promise<Clip>) {
  wrap(window.Clipboard?.prototype, name, (original, self, args) => {
    if (personHasPage()) return apply(original, self, args);
    const work = begin("requests", 0);
    // Without a click just before, the browser would ask for permission.
    const writing = Promise.resolve(navigator.userActivation.isActive ? apply(original, self, args) : undefined);
    return writing.then(async () => copied(await read(args[0] as never))).finally(() => finish(work));
  });
}

function holdReads(name: string, answer: (clip: Clip) => unknown) {
  const owner = window.Clipboard?.prototype;
  hold(owner, name, { notice: () => ({ kind: "clipboard" }), dismissed: "NotAllowedError", accepted: (clip) => answer(clip as Clip) });
  wrap(owner, name, (held, self, args) => (typed && !personHasPage() ? Promise.resolve(answer(typed)) : apply(held, self, args)));
}

export function watchClipboard() {
  listenToEditing();
  // `document.open`, by which an editor fills its frame, drops the window's listeners.
  listen(performance, CHANNEL, (event) => {
    if ((event as CustomEvent).detail !== "begin") return;
    typed = null;
    listenToEditing();
  });
  onCommand((command) => {
    if (command.name === "person") pasting = typed = null;
    if (command.name === "paste") pasting = command.clip;
    if (pasting) listenToEditing();
  });
  after(DataTransfer.prototype, "setData", (self, [type, text]) => {
    if (self === written?.data) written.clip[/^text$/i.test(String(type)) ? TEXT : String(type)] = String(text);
  });
  noteWrites("writeText", (text: unknown) => ({ [TEXT]: String(text) }));
  noteWrites("write", clipOf);
  holdReads("readText", (clip) => clip[TEXT] ?? "");
  holdReads("read", (clip) => {
    const types = Object.keys(clip).filter((type) => ClipboardItem.supports(type));
    return types.length ? [new ClipboardItem(Object.fromEntries(types.map((type) => [type, blobOf(clip, type)])))] : [];
  });
}

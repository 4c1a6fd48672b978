// Chrome puts a page's popup in front, with the keyboard. One that needs no opener is left to `page/new_tabs.py`.
// Any other stays behind only if it opens during a key with Ctrl held, so it waits here for two from `page/popups.py`.
// The first opens it blank. The second, which comes once it is attached, sends it to its page.

import { actionOf, copyForm, settingOf } from "./formCopies.ts";
import { afterListeners, isInBackground, listen, send } from "./notices.ts";
import { Popup } from "./popupWindow.ts";
import { type Method, wrap } from "./wrapping.ts";

// The page may replace any of these later.
const { apply } = Reflect;
const { open, setTimeout, clearTimeout, URL, FormData } = window;
const { click } = HTMLElement.prototype;
const { getAttribute } = Element.prototype;

const OPEN_KEY = "F23";
const LOAD_KEY = "F24";
/** With no key by then, no workbench is listening. A click lets a page open a popup for five seconds. */
const SILENCE_MS = 4000;
const PAGES = /^(https?|about|blob|file):$/;

interface Wish {
  name: string;
  features?: string;
  keepsOpener: boolean;
  url?: string;
  referrerPolicy?: string;
  /** In place of `url`. Takes the name of the window. */
  sendForm?: (target: string) => void;
  /** The same form as data, if it has no files. */
  form?: { url: string; settings: Record<string, string>; fields: [string, string][] };
}
interface Waiting {
  popup: Popup;
  wish: Wish;
  target: string;
  silence: number;
  afterwards: (() => void)[];
}

const waiting: Waiting[] = [];
let hasUsedGesture = false;
const named = new Map<string, Popup>();

function hasFrameNamed(root: Window, name: string): boolean {
  try {
    if (root.name === name) return true;
  } catch {
    // It is another site's, and its parent has been asked.
  }
  for (let i = 0; i < root.length; i++) {
    try {
      if ((root as unknown as Record<string, unknown>)[name] === root[i]) return true;
    } catch {
      // Another site's window has no frame of that name.
    }
    if (hasFrameNamed(root[i], name)) return true;
  }
  return false;
}

function opensWindow(target: string) {
  if (/^_blank$/i.test(target)) return true;
  if (/^(_self|_top|_parent|)$/i.test(target)) return false;
  return ![top, top?.opener].some((root) => root && hasFrameNamed(root.top ?? root, target));
}

/** False if only the page itself can open it. Chrome's popup blocker then has the last word too. */
function leaveToWorkbench({ keepsOpener, url, form, referrerPolicy }: Wish) {
  const address = url ?? form?.url ?? "";
  const isPlain = window === top && origin !== "null" && /^https?:$/.test(location.protocol);
  if (keepsOpener || !/^https?:/.test(address) || !isPlain || hasUsedGesture || !navigator.userActivation.isActive) return false;
  hasUsedGesture = true;
  const policy = referrerPolicy || [...document.querySelectorAll<HTMLMetaElement>("meta[name=referrer i]")].at(-1)?.content;
  send({ notice: { kind: "new_tab", url: address, form: form ?? null, policy: policy ?? "" } });
  return true;
}

function hold(wish: Wish) {
  if (/^_blank$/i.test(wish.name)) wish.name = "";
  if (leaveToWorkbench(wish)) return null;
  const known = named.get(wish.name);
  const queued = waiting.find((each) => each.popup === known);
  if (queued) {
    if (wish.url || wish.sendForm) queued.wish = { ...wish, features: queued.wish.features };
    return queued.popup;
  }
  if (known?.real && !known.real.closed) {
    if (wish.url) known.real.location.href = wish.url; // by its name, Chrome would put it in front
    wish.sendForm?.(wish.name);
    return known;
  }
  const popup = new Popup(wish.name);
  if (wish.name && wish.keepsOpener) named.set(wish.name, popup);
  const target = (wish.keepsOpener && wish.name) || `popup${Math.random()}`;
  const entry: Waiting = { popup, wish, target, afterwards: [], silence: setTimeout(() => load(entry), SILENCE_MS) };
  waiting.push(entry);
  listen(window, "keyup", onKey, true); // `document.open` removes listeners
  if (!document.hasFocus() || /^i?frame$/.test(document.activeElement?.localName ?? "")) focus(); // keys go to one frame
  send({ notice: { kind: "popup" } });
  return popup;
}

function openBlank({ popup, target, wish }: Waiting) {
  // These two would cost us the window, so `load` sees to them.
  const features = wish.features?.replace(/\bno(opener|referrer)\b(\s*=\s*\w*)?/gi, "") ?? "";
  if (popup.real === undefined) popup.real = apply(open, window, ["", target, features]) as Window | null;
}

function load(entry: Waiting) {
  const { popup, wish, target } = entry;
  clearTimeout(entry.silence);
  waiting.splice(waiting.indexOf(entry), 1);
  for (const then of entry.afterwards) setTimeout(then);
  openBlank(entry);
  const url = popup.wantedUrl ?? wish.url;
  const real = popup.real;
  if (!real) return popup.catchUp();
  if (url) {
    const referrerPolicy = wish.referrerPolicy ?? "";
    apply(click, Object.assign(document.createElement("a"), { href: url, target, referrerPolicy }), []);
  } else {
    wish.sendForm?.(target);
  }
  try {
    real.name = wish.name;
    if (!wish.keepsOpener) {
      real.opener = null;
      real.sessionStorage.clear();
    }
  } catch {
    // It is a window of another site that had that name already, or a sandbox has no storage.
  }
  popup.catchUp();
}

/** False if none is waiting. Otherwise `then` runs once they have opened. */
export function afterPopups(then: () => void) {
  const last = waiting.at(-1);
  last?.afterwards.push(then);
  return !!last;
}

function onKey(event: Event) {
  const { key, isTrusted } = event as KeyboardEvent;
  if (!isTrusted || (key !== OPEN_KEY && key !== LOAD_KEY)) return;
  event.stopImmediatePropagation();
  if (waiting.length) (key === OPEN_KEY ? openBlank : load)(waiting[0]);
}

const baseTarget = () => document.querySelector("base[target]")?.getAttribute("target") ?? "";

function relation(element: Element, name: string) {
  const words = (apply(getAttribute, element, ["rel"]) ?? "").toLowerCase().split(/\s+/);
  const isSevered = words.includes("noopener") || words.includes("noreferrer");
  return { keepsOpener: !isSevered && (words.includes("opener") || !/^_blank$/i.test(name)), hidesReferrer: words.includes("noreferrer") };
}

function holdLink(event: MouseEvent, link: HTMLAnchorElement | HTMLAreaElement) {
  const isElsewhere = event.button === 1 || event.ctrlKey || event.metaKey || event.shiftKey;
  const name = isElsewhere ? "_blank" : link.target || baseTarget();
  const isDownload = event.altKey || (link.hasAttribute("download") && link.origin === location.origin);
  if (event.defaultPrevented || !event.cancelable || event.button > 1 || isDownload || !PAGES.test(link.protocol) || !opensWindow(name)) return;
  event.preventDefault();
  const { keepsOpener, hidesReferrer } = relation(link, name);
  hold({ name, url: link.href, keepsOpener, referrerPolicy: hidesReferrer ? "no-referrer" : link.referrerPolicy });
}

const isLink = (node: unknown): node is HTMLAnchorElement | HTMLAreaElement =>
  (node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement) && !!node.href && !node.isContentEditable;

function onClick(event: Event) {
  const link = isInBackground() && event.composedPath().find(isLink);
  if (link) afterListeners(event, () => holdLink(event as MouseEvent, link));
}

function onLooseClick(event: Event) {
  const link = event.currentTarget;
  if (isInBackground() && isLink(link) && !link.isConnected) holdLink(event as MouseEvent, link);
}

/** False if it opens no window. */
function holdForm(form: HTMLFormElement, submitter: HTMLElement | null) {
  if (!isInBackground() || !form.isConnected || settingOf(form, submitter, "method")?.toLowerCase() === "dialog") return false;
  const [name, action] = [settingOf(form, submitter, "target") || baseTarget(), actionOf(form, submitter)];
  if (!action || !PAGES.test(action.protocol) || !opensWindow(name)) return false;
  const [data, { keepsOpener, hidesReferrer }] = [new FormData(form, submitter), relation(form, name)];
  const setting = (key: string) => settingOf(form, submitter, key) ?? "";
  const settings = { method: setting("method"), enctype: setting("enctype"), acceptCharset: setting("accept-charset") || document.characterSet };
  const fields = [...data];
  const plain = fields.every(([, value]) => typeof value === "string") ? { url: action.href, settings, fields: fields as [string, string][] } : undefined;
  hold({ name, keepsOpener, form: plain, sendForm: copyForm(form, submitter, data, action.href), referrerPolicy: hidesReferrer ? "no-referrer" : "" });
  return true;
}

function onSubmit(event: Event) {
  const form = event.target;
  if (!isInBackground() || !event.isTrusted || !(form instanceof HTMLFormElement)) return;
  afterListeners(event, () => !event.defaultPrevented && holdForm(form, (event as SubmitEvent).submitter) && event.preventDefault());
}

function onOpen(original: Method, self: unknown, args: unknown[]) {
  if (!isInBackground()) return apply(original, self, args);
  const [address, name, features] = [0, 1, 2].map((index) => String(args[index] ?? ""));
  const url = address ? URL.parse(address, document.baseURI) : undefined;
  if (url === null || (url && !PAGES.test(url.protocol)) || !opensWindow(name || "_blank")) return apply(original, self, args);
  // With no click just before, Chrome's popup blocker decides, and the page must hear of that at once.
  if (!navigator.userActivation.isActive && !named.has(name)) return apply(original, self, args);
  const asks = (word: string) => new RegExp(`\\b${word}\\b(?!\\s*=\\s*(0|no|false)\\b)`, "i").test(features);
  const keepsOpener = !asks("noopener") && !asks("noreferrer");
  const isBlank = !url || url.href === "about:blank";
  const popup = hold({ name, features, keepsOpener, url: isBlank ? undefined : url.href, referrerPolicy: asks("noreferrer") ? "no-referrer" : "" });
  return keepsOpener ? popup!.standIn : null;
}

export function holdPopups() {
  listen(window, "keyup", onKey, true);
  for (const type of ["pointerdown", "keydown"]) listen(window, type, (event) => (hasUsedGesture &&= !event.isTrusted), true);
  listen(window, "submit", onSubmit, true);
  for (const type of ["click", "auxclick"]) listen(window, type, onClick, true);
  wrap(HTMLFormElement.prototype, "submit", (original, self, args) => (holdForm(self, null) ? undefined : apply(original, self, args)));
  wrap(HTMLElement.prototype, "click", (original, self, args) => {
    if (isInBackground() && isLink(self) && !self.isConnected) listen(self, "click", onLooseClick);
    return apply(original, self, args);
  });
  // A popup that is waiting needs its opener, and perhaps its blob.
  for (const [owner, name] of [[window, "close"], [URL, "revokeObjectURL"]] as const) {
    wrap(owner, name, (original, self, args) => (afterPopups(() => apply(original, self, args)) ? undefined : apply(original, self, args)));
  }
  wrap(window, "open", onOpen);
  wrap(Document.prototype, "open", (original, self, args) => (args.length > 2 ? onOpen(original, self, args) : apply(original, self, args)));
}

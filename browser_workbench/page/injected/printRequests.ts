// Holds `print()`. Pages count on it to block, and undo their print layout right after it, so it keeps a copy.

import { listen, personHasPage, send } from "./notices.ts";
import { download } from "./pickers.ts";
import { after, wrap } from "./wrapping.ts";

const { apply } = Reflect;
const { Event, MutationObserver } = window;
const LARGEST_COPY = 30_000_000;
const LEFT_OUT = "script, noscript, base, meta[http-equiv], meta[charset]";

const rulesOf = (sheets: readonly CSSStyleSheet[]) => sheets.flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText)).join("\n");

/** Made in a document with no window, where nothing loads or runs. Elements may be another frame's, so `instanceof` is no use. */
function copyOf(node: Node, inert: Document): Node | string {
  if (node.nodeType !== Node.ELEMENT_NODE) return inert.importNode(node);
  const element = node as HTMLInputElement & HTMLOptionElement & HTMLStyleElement & HTMLCanvasElement;
  if (element.matches(LEFT_OUT)) return "";
  const copy = inert.importNode(element) as Element;
  const styled = (text: string) => Object.assign(inert.createElement("style"), { textContent: text });
  const copies = (parent: Node) => [...parent.childNodes].map((child) => copyOf(child, inert));
  if (element.shadowRoot) {
    const template = Object.assign(inert.createElement("template"), { shadowRootMode: "open" });
    template.content.append(...copies(element.shadowRoot), styled(rulesOf(element.shadowRoot.adoptedStyleSheets)));
    copy.append(template);
  }
  for (const child of copies(element)) copy.append(child);
  const tag = element.localName;
  if (tag === "head") copy.prepend(Object.assign(inert.createElement("base"), { href: element.baseURI }));
  if (tag === "head") copy.append(styled(rulesOf(element.ownerDocument.adoptedStyleSheets)));
  if (tag === "style" && !element.textContent.trim() && element.sheet) copy.textContent = rulesOf([element.sheet]);
  if (tag === "textarea") copy.textContent = element.value;
  if (tag === "option") copy.toggleAttribute("selected", element.selected);
  if (tag === "input") copy.toggleAttribute("checked", element.checked);
  if (tag === "input") copy.setAttribute("value", element.type === "password" ? "" : element.value);
  if (tag === "canvas") {
    try {
      (copy as HTMLElement).style.background = `url(${element.toDataURL()}) 0 0 / 100% 100%`;
    } catch {
      // It shows another site's picture, which no script may read.
    }
  }
  return copy;
}

function htmlOf(printed: Document) {
  const root = copyOf(printed.documentElement, document.implementation.createHTMLDocument()) as Element;
  const html = (printed.compatMode === "BackCompat" ? "" : "<!doctype html>") + root.outerHTML;
  return html.length > LARGEST_COPY ? "" : html;
}

function holdPrintOf(view: Window) {
  /** Null while a print waits, and then the closing that was put off. */
  let close: (() => void) | null | undefined;
  function request() {
    const printed = view.document;
    view.dispatchEvent(new Event("beforeprint"));
    const watcher = new MutationObserver(() => (watcher.disconnect(), letter.update!("outdated")));
    const file = printed.contentType === "application/pdf" ? printed.URL : "";
    const letter = send({
      notice: { kind: "print", title: printed.title, html: htmlOf(printed), isFile: !!file, isPassedUp: view !== window },
      answered({ verdict }) {
        watcher.disconnect();
        const closing = close;
        close = undefined;
        if (file && verdict === "accept") download(file, "");
        closing?.();
      },
    });
    close = letter.notice.isPassedUp ? void close?.() : (close ?? null);
    watcher.observe(printed, { subtree: true, childList: true, attributes: true, characterData: true });
    view.dispatchEvent(new Event("afterprint"));
  }
  wrap(view, "print", (original, self, args) => {
    if (personHasPage()) return apply(original, self, args);
    // Like the browser, we wait for the rest of a page that prints itself.
    if (!(view.document.readyState === "loading" && view.document.currentScript)) return request();
    close ??= null;
    listen(view.document, "DOMContentLoaded", request);
  });
  // Its prompt would go with it.
  wrap(view, "close", (original, self, args) => (close === undefined ? apply(original, self, args) : void (close = () => apply(original, self, args))));
}

export function holdPrinting() {
  holdPrintOf(window);
  // A popup that is written and printed at once has not been attached yet.
  after(window, "open", (_self, _args, popup: Window | null) => {
    try {
      if (popup && popup !== window && popup.location.href === "about:blank") holdPrintOf(popup);
    } catch {
      // It is another site's.
    }
  });
}

// Holds links to other programs. The browser would start one unasked, or show a dialog that takes every later click.

import { afterListeners, listen, personHasPage, send } from "./notices.ts";
import { wrap } from "./wrapping.ts";

const { apply } = Reflect;
const { URL } = window;
/** `page/app_links.py` has the same list, for redirects and frames. */
const BROWSER_SCHEMES = /^(https?|wss?|about|blob|data|file|filesystem|javascript|view-source|devtools|chrome(-[a-z]+)?):$/;

/** True if the link is now waiting for an answer. */
function held(address: unknown) {
  const url = URL.parse(String(address), document.baseURI);
  if (personHasPage() || !url || BROWSER_SCHEMES.test(url.protocol)) return false;
  send({ notice: { kind: "app_link", url: url.href } });
  return true;
}

/** The `navigate` event misses a link that opens in another tab or frame. */
function checkClick(event: Event) {
  const link = event.composedPath().find((node) => (node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement) && node.href) as HTMLAnchorElement | undefined;
  if (!link || link.isContentEditable || BROWSER_SCHEMES.test(link.protocol)) return;
  afterListeners(event, () => !event.defaultPrevented && held(link.href) && event.preventDefault());
}

/** A frame's first address raises no event that could stop it. A policy outlasts the element that sets it. */
function keepFramesInBrowser() {
  if (document.contentType !== "text/html") return;
  const policy = Object.assign(document.createElement("meta"), { httpEquiv: "Content-Security-Policy", content: "frame-src http: https: blob: data: file: filesystem:" });
  if (document.documentElement) {
    document.head?.appendChild(policy).remove();
  } else {
    const root = document.createElement("html");
    root.appendChild(document.createElement("head")).append(policy);
    document.appendChild(root).remove();
  }
}

export function holdAppLinks() {
  keepFramesInBrowser();
  for (const type of ["click", "auxclick"]) listen(window, type, checkClick, true);
  if (window.navigation) {
    listen(navigation, "navigate", (event) => event.cancelable && held((event as NavigateEvent).destination.url) && event.preventDefault());
  }
  wrap(window, "open", (original, self, args) => (args[0] && held(args[0]) ? null : apply(original, self, args)));
  wrap(HTMLElement.prototype, "click", (original, self, args) => {
    const isLooseLink = self instanceof HTMLAnchorElement && !self.isConnected;
    return isLooseLink && self.href && held(self.href) ? undefined : apply(original, self, args);
  });
}

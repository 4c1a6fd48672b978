// Chrome refuses to debug a tab that holds a frame of another extension, such as a password manager's menu.

import { ignore, pause } from "./util.js";

const TIMEOUT_MS = 2000;

/** Runs in the page. The element stays, empty, since an extension would put back one that was removed. */
function emptyFrames() {
  /** @param {Document | ShadowRoot} root */
  function search(root) {
    for (const element of root.querySelectorAll("*")) {
      const inner = element instanceof HTMLElement ? chrome.dom.openOrClosedShadowRoot(element) : null;
      if (inner) search(inner);
      if (!(element instanceof HTMLIFrameElement)) continue;
      // One with no address that we cannot look into was sent to its page by a script.
      const isSentByScript = !element.src && !element.hasAttribute("sandbox") && !element.contentDocument && root !== document;
      if (element.src.startsWith("chrome-extension:") || isSentByScript) element.srcdoc = "";
    }
  }
  search(document);
}

/** A page that is stuck is not waited for. @param {number} tabId */
export function clearForeignFrames(tabId) {
  const clearing = chrome.scripting.executeScript({ target: { tabId, allFrames: true }, func: emptyFrames, injectImmediately: true });
  return Promise.race([clearing.catch(ignore), pause(TIMEOUT_MS)]);
}

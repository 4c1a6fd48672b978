// `chrome.debugger` as CDP sessions: one for each attached tab, and one for each frame or worker that is attached through it.

import { noteDownload } from "./downloads.js";
import { clearForeignFrames } from "./foreignFrames.js";
import { isConnected, send, tell } from "./link.js";
import { ignore, pause } from "./util.js";

const ATTACH_ATTEMPTS = 5;
/** Chrome turned the call down before it reached the tab. */
const NOT_SENT = /not attached|Cannot access a chrome-extension/;
const CUT_OFF = /Detached while handling/;

/**
 * @typedef {object} Attachment
 * @property {ClientId} client
 * @property {number} tabId
 * @property {string} sessionId
 * @property {Set<string>} children
 * @property {boolean} isAttached False from when Chrome has detached, until the client attaches again.
 * @property {boolean} isIntercepting The client judges its requests.
 */

/** @type {Map<number, Attachment>} By tab. */
export const attachments = new Map();
/** @type {Map<string, Attachment>} */
const bySession = new Map();

/** An earlier worker's attachments have no client any more. @param {Iterable<number>} tabIds */
export const detachLeftovers = (tabIds) => Promise.all([...tabIds].map(stopAndDetach));

/** Detaching lets a paused request go, so what is loading is stopped first. @param {number} tabId */
async function stopAndDetach(tabId) {
  await Promise.race([chrome.debugger.sendCommand({ tabId }, "Page.stopLoading").catch(ignore), pause(1000)]);
  await chrome.debugger.detach({ tabId }).catch(ignore);
}

/** One that Chrome has detached keeps its session's id. @param {ClientId} client @param {number} tabId */
export async function attach(client, tabId) {
  const earlier = attachments.get(tabId);
  if (earlier && (earlier.isAttached || earlier.client !== client)) throw new Error("another task is working in that tab");
  await attachPastForeignFrames(tabId);
  const attachment = earlier ?? { client, tabId, sessionId: crypto.randomUUID(), children: new Set(), isAttached: true, isIntercepting: false };
  if (!isConnected(client) || attachments.get(tabId) !== earlier) {
    await chrome.debugger.detach({ tabId }).catch(ignore);
    throw new Error("the tab was given up meanwhile");
  }
  attachment.isAttached = true;
  attachments.set(tabId, attachment);
  bySession.set(attachment.sessionId, attachment);
  return attachment.sessionId;
}

/** @param {number} tabId */
async function attachPastForeignFrames(tabId) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await chrome.debugger.attach({ tabId }, "1.3");
    } catch (error) {
      if (attempt === ATTACH_ATTEMPTS || !String(error).includes("chrome-extension://")) throw error;
      await clearForeignFrames(tabId);
      await pause(25 * attempt ** 2);
    }
  }
}

/** @param {number} tabId @param {{isAbandoned?: boolean}} [how] */
export async function detach(tabId, { isAbandoned = false } = {}) {
  const attachment = attachments.get(tabId);
  if (!attachment) return;
  attachments.delete(tabId);
  dropChildren(attachment);
  bySession.delete(attachment.sessionId);
  tell(attachment.client, "Target.detachedFromTarget", { sessionId: attachment.sessionId });
  await (isAbandoned ? stopAndDetach(tabId) : chrome.debugger.detach({ tabId }).catch(ignore));
}

/** Chrome has detached from a tab that is still there, as it does when another extension adds a frame. @param {Attachment} attachment */
export function interrupt(attachment) {
  if (!attachment.isAttached) return;
  attachment.isAttached = attachment.isIntercepting = false;
  dropChildren(attachment);
  send(attachment.client, { sessionId: attachment.sessionId, method: "Tabs.interrupted", params: {} });
}

/** @param {Attachment} attachment */
function dropChildren(attachment) {
  for (const sessionId of attachment.children) {
    bySession.delete(sessionId);
    tell(attachment.client, "Target.detachedFromTarget", { sessionId });
  }
  attachment.children.clear();
}

/** It reaches Chrome before this returns, so calls keep their order. @param {ClientId} client @param {Json} call */
export async function forward(client, { sessionId, method, params }) {
  const attachment = bySession.get(sessionId);
  if (attachment?.client !== client) throw new Error("the target is gone");
  const isChild = sessionId !== attachment.sessionId;
  try {
    return await chrome.debugger.sendCommand({ tabId: attachment.tabId, ...(isChild && { sessionId }) }, method, params);
  } catch (error) {
    const said = /** @type {Error} */ (error).message;
    if (!isChild && NOT_SENT.test(said)) {
      if (attachment.isAttached) chrome.debugger.detach({ tabId: attachment.tabId }).catch(ignore);
      interrupt(attachment);
      return { interrupted: "not_sent" };
    }
    if (!isChild && CUT_OFF.test(said)) return { interrupted: "cut_off" };
    throw new Error(said.startsWith("{") ? JSON.parse(said).message : said, { cause: error });
  }
}

/** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {Json} [params] */
export function onEvent(source, method, params = {}) {
  const attachment = attachments.get(source.tabId ?? -1);
  if (!attachment) return;
  if (method === "Target.attachedToTarget") {
    attachment.children.add(params.sessionId);
    bySession.set(params.sessionId, attachment);
  } else if (method === "Target.detachedFromTarget") {
    attachment.children.delete(params.sessionId);
    bySession.delete(params.sessionId);
  } else if (method === "Page.downloadWillBegin") {
    return noteDownload(attachment.client, params);
  }
  send(attachment.client, { sessionId: source.sessionId ?? attachment.sessionId, method, params });
}

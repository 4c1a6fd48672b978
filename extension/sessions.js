// `chrome.debugger` as CDP sessions: one for each attached tab, and one for each frame or worker that is attached through it.

import { noteDownload } from "./downloads.js";
import { clearForeignFrames } from "./foreignFrames.js";
import { noteAttached } from "./leases.js";
import { isConnected, send, tell } from "./link.js";
import { ignore, pause } from "./util.js";

const ATTEMPTS = 7;
const HAS_FOREIGN_FRAME = /chrome-extension:/;
const AT_WARNING = /Cannot attach to this target/;
/** Chrome turned the call down before it reached the tab. */
const NOT_SENT = /not attached|Cannot access a|Cannot attach to/;
const CUT_OFF = /Detached while handling/;

/**
 * @typedef {object} Attachment
 * @property {ClientId} client
 * @property {number} tabId
 * @property {string} sessionId
 * @property {Set<string>} children
 * @property {boolean} isUsable False from an interruption until the client attaches again.
 * @property {boolean} isIntercepting The client judges its requests.
 */

/** @type {Map<number, Attachment>} By tab. */
export const attachments = new Map();
/** @type {Map<string, Attachment>} */
const bySession = new Map();

/** Detaching lets a paused request go, so what is loading is stopped first. @param {number} tabId */
async function stopAndDetach(tabId) {
  await Promise.race([chrome.debugger.sendCommand({ tabId }, "Page.stopLoading").catch(ignore), pause(1000)]);
  await detachFrom(tabId);
}

/** @param {number} tabId */
const detachFrom = (tabId) => pastObstacles(tabId, true, () => chrome.debugger.detach({ tabId })).catch(ignore);

/**
 * Chrome refuses all of `chrome.debugger` for a tab that holds another extension's frame, or shows a warning of its
 * own, as of a bad certificate. With `mayLeave`, such a warning is left for a blank page.
 * @template T @param {number} tabId @param {boolean} mayLeave @param {() => Promise<T>} attempt
 */
async function pastObstacles(tabId, mayLeave, attempt) {
  for (let count = 1; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      const isAtWarning = mayLeave && AT_WARNING.test(String(error));
      if (count === ATTEMPTS || !(isAtWarning || HAS_FOREIGN_FRAME.test(String(error)))) throw error;
      if (!isAtWarning) await clearForeignFrames(tabId);
      else if (count === 1) await chrome.tabs.update(tabId, { url: "about:blank" });
      await pause(10 * count ** 2);
    }
  }
}

/** False if it still was attached. @param {number} tabId @param {boolean} mayBeAttached */
async function attachTo(tabId, mayBeAttached) {
  try {
    await chrome.debugger.attach({ tabId }, "1.3");
    return true;
  } catch (error) {
    if (mayBeAttached && String(error).includes("already attached")) return false;
    throw error;
  }
}

/** One that was interrupted keeps its session's id. @param {ClientId} client @param {number} tabId */
export async function attach(client, tabId) {
  const earlier = attachments.get(tabId);
  if (earlier && (earlier.isUsable || earlier.client !== client)) throw new Error("another task is working in that tab");
  if (earlier) await clearForeignFrames(tabId); // one that is still loading would interrupt it again
  noteAttached(tabId, true);
  const isNew = await pastObstacles(tabId, !!earlier, () => attachTo(tabId, !!earlier));
  const attachment = earlier ?? { client, tabId, sessionId: crypto.randomUUID(), children: new Set(), isUsable: true, isIntercepting: false };
  if (!isConnected(client) || attachments.get(tabId) !== earlier) {
    await detachFrom(tabId);
    throw new Error("the tab was given up meanwhile");
  }
  if (isNew) dropChildren(attachment);
  attachment.isUsable = true;
  attachments.set(tabId, attachment);
  bySession.set(attachment.sessionId, attachment);
  return { sessionId: attachment.sessionId, isNew };
}

/** An earlier worker may have left one `isAbandoned`. @param {number} tabId @param {{isAbandoned?: boolean}} [how] */
export async function detach(tabId, { isAbandoned = false } = {}) {
  const attachment = attachments.get(tabId);
  noteAttached(tabId, false);
  if (!attachment) return isAbandoned ? stopAndDetach(tabId) : undefined;
  attachments.delete(tabId);
  dropChildren(attachment);
  bySession.delete(attachment.sessionId);
  tell(attachment.client, "Target.detachedFromTarget", { sessionId: attachment.sessionId });
  await (isAbandoned ? stopAndDetach(tabId) : detachFrom(tabId));
}

/** The client holds its calls back, and attaches again. @param {Attachment} attachment */
export function interrupt(attachment) {
  if (attachment.isUsable) send(attachment.client, { sessionId: attachment.sessionId, method: "Tabs.interrupted", params: {} });
  attachment.isUsable = false;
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
    if (NOT_SENT.test(said)) {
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

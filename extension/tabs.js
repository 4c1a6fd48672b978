// Opening, giving and taking back tabs, none of which may move the user's focus.

import { bringBack, putBehind, tellSelected, uncover } from "./focus.js";
import { addLease, clients, endLease, findLease, group, leases, NO_GROUP, taskOf } from "./leases.js";
import { tell } from "./link.js";
import { forgetTab, learnFrames, updateRules } from "./rules.js";
import { attachments, detach, interrupt } from "./sessions.js";
import { ignore, pause, targetIds, whenEditable } from "./util.js";

/** A tab also leaves its group for a moment as it closes, or as the whole group moves to another window. */
const SETTLING_MS = 150;
const SILENCING_MS = 1000;

export async function list() {
  const [ids, tabs, [front]] = await Promise.all([targetIds(), chrome.tabs.query({}), chrome.tabs.query({ active: true, lastFocusedWindow: true })]);
  return tabs
    .filter((tab) => ids.has(tab.id))
    .map((tab) => ({ targetId: ids.get(tab.id), url: tab.url || (tab.pendingUrl ?? ""), title: tab.title, isInFront: tab.id === front?.id }));
}

/** In front, and no task's. @param {string} url */
export async function openForUser(url) {
  const tabId = /** @type {number} */ ((await whenEditable(() => chrome.tabs.create({ url }))).id);
  await bringToFront(tabId);
  return targetIdOf(tabId);
}

/** @param {number} tabId */
async function targetIdOf(tabId) {
  const targetId = (await targetIds()).get(tabId);
  if (!targetId) throw new Error("that tab is gone");
  return targetId;
}

/** Behind the user's tabs. */
export async function create() {
  const windowId = (await chrome.windows.getLastFocused({ windowTypes: ["normal"] }).catch(ignore))?.id;
  const tab = windowId
    ? await whenEditable(() => chrome.tabs.create({ url: "about:blank", active: false, windowId }))
    : (await chrome.windows.create({ url: "about:blank", state: "minimized" }))?.tabs?.[0];
  const tabId = /** @type {number} */ (tab?.id);
  return addLease(tabId, await targetIdOf(tabId), null).targetId;
}

/**
 * `isGiven` says that the user has agreed, which only the toolbar or the workbench's own question can establish.
 * @param {string} targetId @param {string} taskId @param {boolean} isGiven
 */
export async function assign(targetId, taskId, isGiven) {
  const tabId = findLease(targetId)?.tabId ?? (isGiven ? [...(await targetIds())].find(([, id]) => id === targetId)?.[0] : undefined);
  if (tabId === undefined) return false;
  const lease = addLease(tabId, targetId, taskId);
  await Promise.all([group(lease, isGiven).catch(ignore), learnFrames(tabId), chrome.tabs.update(tabId, { autoDiscardable: false })]);
  await Promise.all([updateRules(), tellSelected()]);
  return true;
}

/** From the toolbar. @param {number} tabId @param {Task} task */
export async function give(tabId, task) {
  const [targetId, { url, title }] = await Promise.all([targetIdOf(tabId), chrome.tabs.get(tabId)]);
  await assign(targetId, task.id, true);
  tell(task.client, "Tabs.given", { taskId: task.id, targetId, url, title });
}

/** @param {Lease} lease */
export async function release(lease) {
  await Promise.all([endLease(lease), detach(lease.tabId), uncover(lease.tabId), bringBack(lease.tabId), forgetTab(lease.tabId, { isClosed: false })]);
  chrome.tabs.update(lease.tabId, { autoDiscardable: true }).catch(ignore);
}

/** The client's script in the page would go on holding its popups and prompts. @param {Lease | undefined} lease */
function sayFarewell(lease) {
  if (!lease?.farewell) return;
  /** @param {string} type @param {string} detail */
  const func = (type, detail) => void performance.dispatchEvent(new CustomEvent(type, { detail }));
  chrome.scripting.executeScript({ target: { tabId: lease.tabId, allFrames: true }, func, args: lease.farewell, injectImmediately: true }).catch(ignore);
}

/** Its client has gone. It stays leased, for its task to take up again. @param {number} tabId */
export async function abandon(tabId) {
  sayFarewell(leases.get(tabId));
  await Promise.all([detach(tabId, { isAbandoned: true }), uncover(tabId).catch(ignore), bringBack(tabId).catch(ignore)]);
}

/** The user has taken it back. @param {Lease} lease @param {"dragged_out" | "cancelled" | "toolbar"} how */
export function withdraw(lease, how) {
  const client = taskOf(lease)?.client ?? attachments.get(lease.tabId)?.client;
  if (client) tell(client, "Tabs.withdrawn", { targetId: lease.targetId, how });
  sayFarewell(lease);
  return release(lease);
}

/**
 * Chrome would bring a closing tab to the front to ask "Leave this page?". A page that runs no script has no objection.
 * False if it is not attached, or if any frame of it is stuck in a script. @param {number} tabId
 */
async function silence(tabId) {
  if (!attachments.get(tabId)?.isUsable) return false;
  const answers = Promise.all([
    chrome.debugger.sendCommand({ tabId }, "Emulation.setScriptExecutionDisabled", { value: true }),
    ...[undefined, ...(attachments.get(tabId)?.children ?? [])].map((sessionId) =>
      chrome.debugger.sendCommand({ tabId, sessionId }, "Runtime.evaluate", { expression: "0" }).catch(ignore),
    ),
  ]);
  return !!(await Promise.race([answers.catch(ignore), pause(SILENCING_MS)]));
}

/** It leaves its group first, or Chrome would keep the group among the user's saved ones. @param {Lease} lease */
export async function close(lease) {
  lease.groupId = null;
  await whenEditable(() => chrome.tabs.ungroup(lease.tabId));
  let tabId = lease.tabId;
  if (!(await silence(tabId))) {
    const attachment = attachments.get(tabId);
    if (attachment) {
      // Chrome waits for a stuck page for as long as it is being debugged.
      attachment.isIntercepting = false;
      await updateRules();
      await detach(tabId, { isAbandoned: true });
    }
    tabId = (await chrome.tabs.discard(tabId).catch(ignore))?.id ?? tabId;
  }
  await whenEditable(() => chrome.tabs.remove(tabId));
  onRemoved(lease.tabId); // discarding may have changed its id
}

/** Only when the user has asked to see it. @param {number} tabId */
export async function bringToFront(tabId) {
  const tab = await chrome.tabs.update(tabId, { active: true });
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
}

/** @param {{sourceTabId: number, tabId: number, url: string}} event */
export async function onPopup({ sourceTabId, tabId, url }) {
  const opener = leases.get(sourceTabId);
  const task = taskOf(opener);
  if (!opener || !task || task.activity === "resting") return;
  const lease = addLease(tabId, "", task.id); // at once, since its first request is being held
  if (task.activity === "working") await putBehind(tabId, sourceTabId).catch(ignore);
  addLease(tabId, await targetIdOf(tabId), task.id);
  tell(task.client, "Tabs.opened", { targetId: lease.targetId, openerId: opener.targetId, url });
}

/** @param {number} tabId @param {{groupId?: number}} change */
export async function onUpdated(tabId, { groupId }) {
  const lease = leases.get(tabId);
  if (groupId === undefined || !lease || [null, groupId].includes(lease.groupId)) return;
  await pause(SETTLING_MS);
  const tab = await chrome.tabs.get(tabId).catch(ignore);
  if (tab && leases.has(tabId) && ![null, tab.groupId ?? NO_GROUP].includes(lease.groupId)) await withdraw(lease, "dragged_out");
}

/** @param {number} tabId */
export function onRemoved(tabId) {
  const lease = leases.get(tabId);
  if (lease) {
    for (const client of clients()) tell(client, "Tabs.closed", { targetId: lease.targetId });
    endLease(lease);
  }
  detach(tabId);
  uncover(tabId).catch(ignore);
  forgetTab(tabId, { isClosed: true });
}

/** @param {chrome.debugger.Debuggee} source @param {string} reason */
export async function onDetach({ tabId = -1 }, reason) {
  const attachment = attachments.get(tabId);
  if (!attachment) return;
  if (reason === "canceled_by_user") {
    const taskId = leases.get(tabId)?.taskId;
    for (const lease of [...leases.values()]) if (lease.tabId === tabId || (taskId && lease.taskId === taskId)) withdraw(lease, "cancelled");
  } else {
    attachment.isIntercepting = false;
    interrupt(attachment);
    await updateRules();
  }
}

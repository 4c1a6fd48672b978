// Which tabs are the tasks', and the tab groups that show it.

import { ignore, queue, whenEditable } from "./util.js";

export const NO_GROUP = -1;
const LONGEST_TITLE = 24;

/** @type {Map<number, Lease>} By tab. They outlast this worker and a client, but not the browser. */
export const leases = new Map();
/** @type {Map<string, Task>} Those of the connected clients. */
export const tasks = new Map();
/** It is new at each start of the browser. */
export let runId = "";
const inTurn = queue();

export async function restore() {
  const stored = /** @type {{leases?: Lease[], runId?: string}} */ (await chrome.storage.session.get());
  const open = new Map((await chrome.tabs.query({})).map((tab) => [tab.id, tab.groupId]));
  for (const lease of stored.leases ?? []) {
    if (open.has(lease.tabId) && [null, open.get(lease.tabId)].includes(lease.groupId)) leases.set(lease.tabId, lease);
  }
  runId = stored.runId ?? crypto.randomUUID();
  await save();
}

export const save = () => chrome.storage.session.set({ leases: [...leases.values()], runId });

/** @param {Lease | undefined} lease */
export const taskOf = (lease) => tasks.get(lease?.taskId ?? "");

export const clients = () => new Set([...tasks.values()].map((task) => task.client));

/** @param {string} taskId */
export const leasesOf = (taskId) => [...leases.values()].filter((lease) => lease.taskId === taskId);

/** @param {string} targetId */
export const findLease = (targetId) => [...leases.values()].find((lease) => lease.targetId === targetId);

/** @param {string} targetId */
export function requireLease(targetId) {
  const lease = findLease(targetId);
  if (!lease) throw new Error("the extension did not open that tab, and was not given it");
  return lease;
}

/** @param {number} tabId @param {string} targetId @param {string | null} taskId */
export function addLease(tabId, targetId, taskId) {
  const lease = leases.get(tabId) ?? { tabId, targetId, taskId, groupId: null };
  leases.set(tabId, Object.assign(lease, { targetId, taskId }));
  save();
  return lease;
}

/** @param {number} tabId @param {boolean} isAttached */
export function noteAttached(tabId, isAttached) {
  const lease = leases.get(tabId);
  if (!lease) return;
  lease.isAttached = isAttached;
  save();
}

/** The tab is the user's again. @param {Lease} lease */
export function endLease(lease) {
  leases.delete(lease.tabId);
  save();
  return inTurn(async () => {
    const tab = await chrome.tabs.get(lease.tabId);
    if (tab.groupId === lease.groupId) await whenEditable(() => chrome.tabs.ungroup(lease.tabId));
  }).catch(ignore);
}

/**
 * Into its task's group in its own window. A tab that was given stays put if the user has pinned or grouped it.
 * @param {Lease} lease @param {boolean} isGiven
 */
export function group(lease, isGiven) {
  return inTurn(async () => {
    const tab = await chrome.tabs.get(lease.tabId);
    const isPlaced = tab.pinned || ![NO_GROUP, lease.groupId].includes(tab.groupId);
    if (!leases.has(lease.tabId) || !lease.taskId || (isGiven && isPlaced)) return;
    const own = new Set(leasesOf(lease.taskId).map((each) => each.groupId));
    for (const other of leases.values()) if (other.taskId !== lease.taskId) own.delete(other.groupId);
    const existing = (await chrome.tabGroups.query({ windowId: tab.windowId })).find((each) => own.has(each.id));
    const where = existing ? { groupId: existing.id } : { createProperties: { windowId: tab.windowId } };
    if (existing?.id !== tab.groupId) lease.groupId = null; // or the move would pass for the user's
    lease.groupId = await whenEditable(() => chrome.tabs.group({ tabIds: lease.tabId, ...where }));
    save();
    if (!existing) await label(lease);
  });
}

/** @param {Lease} lease */
async function label(lease) {
  if (lease.groupId === null) return;
  const task = taskOf(lease);
  const letters = [...(task?.title ?? "")];
  const title = letters.length > LONGEST_TITLE ? `${letters.slice(0, LONGEST_TITLE - 1).join("").trimEnd()}…` : task?.title;
  const color = task?.activity === "working" ? "blue" : task?.activity === "handed_over" ? "yellow" : "grey";
  await chrome.tabGroups.update(lease.groupId, { color, ...(title && { title }) }).catch(ignore);
}

/** Shows each task's state on its group, and how many are live on the toolbar's button. */
export function showTasks() {
  const live = [...tasks.values()].filter((task) => task.activity !== "resting").length;
  chrome.action.setBadgeText({ text: live ? String(live) : "" });
  return inTurn(() => Promise.all([...new Map([...leases.values()].map((each) => [each.groupId, each])).values()].map(label)));
}

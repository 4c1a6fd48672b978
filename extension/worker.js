// The service worker: what a client may ask, and which of Chrome's events go where.

import { onDownloadCreated } from "./downloads.js";
import * as focus from "./focus.js";
import { findLease, leases, leasesOf, requireLease, restore, runId, save, showTasks, tasks } from "./leases.js";
import { connect, fault, PROTOCOL, send, tell } from "./link.js";
import * as rules from "./rules.js";
import { attach, attachments, detach, forward, onEvent } from "./sessions.js";
import * as tabs from "./tabs.js";
import { ignore } from "./util.js";

/** @type {Record<string, (params: Json, client: ClientId) => Promise<Json | void>>} */
const METHODS = {
  // Any version may send these two, so they never change.
  async "Extension.describe"() {
    const { version, version_name: build = "" } = chrome.runtime.getManifest();
    return { protocol: PROTOCOL, version, build, runId, userAgent: navigator.userAgent, isBusy: attachments.size > 0 };
  },
  async "Extension.reload"() {
    setTimeout(() => chrome.runtime.reload(), 50);
  },
  async "Tasks.set"(params, client) {
    dropTasksOf(client);
    for (const task of params.tasks) tasks.set(task.id, { ...task, client });
    showTasks();
    await rules.updateRules();
  },
  "Tabs.list": async () => ({ tabs: await tabs.list() }),
  "Tabs.create": async () => ({ targetId: await tabs.create() }),
  "Tabs.assign": async ({ targetId, taskId, isGiven }) => ({ isAssigned: await tabs.assign(targetId, taskId, isGiven) }),
  async "Tabs.release"({ targetId }) {
    const lease = findLease(targetId);
    if (lease) await tabs.release(lease);
  },
  "Tabs.openForUser": async ({ url }) => ({ targetId: await tabs.openForUser(url) }),
  "Tabs.close": ({ targetId }) => tabs.close(requireLease(targetId)),
  "Tabs.bringToFront": ({ targetId }) => tabs.bringToFront(requireLease(targetId).tabId),
  async "Tabs.setFarewell"({ targetId, farewell }) {
    requireLease(targetId).farewell = farewell;
    await save();
  },
  "Tabs.cover": ({ targetId }) => focus.cover(requireLease(targetId)),
  "Tabs.uncover": ({ targetId }) => focus.uncover(findLease(targetId)?.tabId ?? -1),
  "Tabs.setAside": ({ targetId }) => focus.setAside(requireLease(targetId)),
  "Tabs.bringBack": async ({ targetId }) => void (await focus.bringBack(requireLease(targetId).tabId)),
  "Tabs.attach": ({ targetId }, client) => attach(client, requireLease(targetId).tabId),
  /** From now on the client judges the tab's requests. */
  async "Tabs.letLoad"({ targetId }, client) {
    const attachment = attachments.get(requireLease(targetId).tabId);
    if (attachment?.client === client) attachment.isIntercepting = attachment.isUsable;
    await rules.updateRules();
  },
  async "Tabs.detach"({ sessionId }, client) {
    const attachment = [...attachments.values()].find((each) => each.sessionId === sessionId && each.client === client);
    if (!attachment) return;
    attachment.isIntercepting = false;
    await rules.updateRules().catch(ignore);
    await detach(attachment.tabId);
  },
};

/** @param {ClientId} client */
function dropTasksOf(client) {
  for (const task of tasks.values()) if (task.client === client) tasks.delete(task.id);
}

/** @param {ClientId} client @param {Json} call */
async function answer(client, call) {
  try {
    if (!call.sessionId && !Object.hasOwn(METHODS, call.method)) throw new Error("the extension has no such method");
    if (call.method.startsWith("Input.dispatch")) focus.noteFocus(call.params);
    const result = await (call.sessionId ? forward(client, call) : METHODS[call.method](call.params, client));
    send(client, { id: call.id, result: result ?? {} });
  } catch (error) {
    send(client, { id: call.id, error: { message: /** @type {Error} */ (error).message } });
  }
}

/** Its tabs stay in their groups, for the task to take up again. @param {ClientId} client */
async function onGone(client) {
  const abandoned = [...attachments.values()].filter((each) => each.client === client);
  await Promise.all(abandoned.map((each) => tabs.abandon(each.tabId)));
  dropTasksOf(client);
  showTasks();
  await rules.updateRules();
}

const listener = {
  onMessage: answer,
  onGone,
  onChange: () => void chrome.action.setTitle({ title: fault ? "Browser Workbench is not connected" : "Browser Workbench" }),
};

/** @param {PopupRequest} request @returns {Promise<Overview>} */
async function serveToolbar({ name, tabId, taskId = "" }) {
  await stayConnected();
  const [task, lease] = [tasks.get(taskId), leases.get(tabId)];
  const isFree = !lease || (tasks.get(lease.taskId ?? "")?.activity ?? "resting") === "resting";
  const mayGive = isFree && /^(https?|about):/.test((await chrome.tabs.get(tabId)).url ?? "");
  if (name === "give" && task && mayGive) await tabs.give(tabId, task);
  if (name === "take back" && lease) await tabs.withdraw(lease, "toolbar");
  if (name === "stop" && task) tell(task.client, "Tasks.stop", { taskId });
  const live = [...tasks.values()].filter((each) => each.activity !== "resting");
  return {
    fault,
    mayGive,
    tasks: live.map(({ id, title, activity }) => ({ id, title, activity, tabs: leasesOf(id).length, hasThisTab: leases.get(tabId)?.taskId === id })),
  };
}

const ready = (async () => {
  await restore();
  const leftovers = [...leases.values()].filter((lease) => lease.isAttached);
  await Promise.all([...leftovers.map((lease) => tabs.abandon(lease.tabId)), rules.learnTabs()]);
  await Promise.all([rules.updateRules(), showTasks()]);
})();

const stayConnected = () => ready.then(() => connect(listener));

/** A tab may close at any moment, which fails whatever was being done to it. @type {<A extends unknown[]>(handle: (...event: A) => unknown) => (...event: A) => void} */
const whenReady = (handle) => (...event) => void ready.then(() => handle(...event)).catch(console.warn);

// Chrome starts a stopped worker for any of these, and at the latest for the alarm.
chrome.debugger.onEvent.addListener((source, method, params) => onEvent(source, method, params));
chrome.debugger.onDetach.addListener(whenReady(tabs.onDetach));
chrome.downloads.onCreated.addListener(onDownloadCreated);
chrome.tabs.onUpdated.addListener(whenReady(tabs.onUpdated));
chrome.tabs.onRemoved.addListener(whenReady(tabs.onRemoved));
chrome.tabs.onAttached.addListener(whenReady(focus.onMoved));
chrome.tabs.onActivated.addListener(whenReady(rules.updateRules));
chrome.tabs.onActivated.addListener(whenReady(focus.tellSelected));
chrome.webNavigation.onCreatedNavigationTarget.addListener(whenReady(tabs.onPopup));
chrome.webNavigation.onBeforeNavigate.addListener(whenReady(rules.onBeforeNavigate));
chrome.webNavigation.onErrorOccurred.addListener(whenReady(rules.onNavigationFailed));
chrome.webNavigation.onCommitted.addListener(whenReady(rules.onCommitted));
chrome.runtime.onStartup.addListener(stayConnected);
chrome.alarms.onAlarm.addListener(stayConnected);
chrome.alarms.create("connect", { periodInMinutes: 0.5 });

// Pages and other extensions could reach only `onMessageExternal`, which has no listener.
chrome.runtime.onMessage.addListener((request, sender, respond) => {
  if (sender.id !== chrome.runtime.id || !sender.url?.startsWith(chrome.runtime.getURL("popup.html"))) return false;
  serveToolbar(request).then(respond, (error) => respond({ fault: error.message, tasks: [], mayGive: false }));
  return true;
});

stayConnected();

// A client judges each request of an attached tab. These rules of Chrome's stand in wherever it cannot: in a service
// worker, in a tab that is not attached, and in a popup that has yet to be.

import { leases, leasesOf, taskOf, tasks } from "./leases.js";
import { attachments } from "./sessions.js";
import { ignore, pause, queue } from "./util.js";

/** @typedef {chrome.declarativeNetRequest.RuleCondition} Condition */
/** @typedef {Omit<chrome.declarativeNetRequest.Rule, "id">} Rule */

const NO_TAB = -1;
const LOOKING_MS = 500;
/** @type {Condition["resourceTypes"]} */
const DOCUMENTS = ["main_frame", "sub_frame"];
const ALL_TYPES = Object.values(chrome.declarativeNetRequest.ResourceType);

/** @type {Set<number>} The tabs that are known not to be a task's popup. */
const usersTabs = new Set();
/** @type {Map<number, {top: string, hosts: Set<string>, hasSandbox?: boolean}>} For each leased tab: its origin, and its frames' hosts. */
const shown = new Map();
/** @type {Map<number, boolean>} Tabs that began to load while they were held, and whether that has been stopped. */
const held = new Map();
const inTurn = queue();
let inForce = "";

/** @param {Condition} condition @returns {Rule} */
const block = (condition, priority = 3) => ({ priority, action: { type: "block" }, condition });

/** @param {number} tabId */
function mayLoad(tabId) {
  const lease = leases.get(tabId);
  if (!lease) return usersTabs.has(tabId);
  return taskOf(lease)?.activity !== "working" || !!attachments.get(tabId)?.isIntercepting;
}

/** @param {Lease[]} some */
const hostsOf = (some) => [...new Set(some.flatMap((lease) => [...(shown.get(lease.tabId)?.hosts ?? [])]))];

/**
 * Chrome cannot tell a new tab's opener when its first request leaves. So it stops each page that a task's site asks for in
 * a tab that is not cleared, and `retry` loads it once the tab is attached, or turns out to be the user's.
 * @param {Set<number>} cleared @returns {Promise<Rule[]>}
 */
async function holdNewTabs(cleared) {
  const working = [...leases.values()].filter((lease) => taskOf(lease)?.activity === "working");
  const initiatorDomains = hostsOf(working);
  if (!initiatorDomains.length) return [];
  const excludedTabIds = [NO_TAB, ...cleared];
  const origins = new Set(working.map((lease) => shown.get(lease.tabId)?.top).filter(Boolean));
  const all = await chrome.tabs.query({ url: "*://*/*" });
  /** @param {chrome.tabs.Tab[]} tabs */
  const hostsIn = (tabs) => [...new Set(tabs.flatMap((tab) => URL.parse(tab.url ?? "")?.hostname || []))];
  // Chrome does not send a stopped form again. So of the user's forms, only one to a forbidden site is ever stopped.
  const inUse = hostsIn(all.filter((tab) => tab.active && !leases.has(tab.id ?? NO_TAB)));
  const forbidden = [...new Set(working.map(taskOf))].flatMap((task) => task?.forbidden ?? []);
  /** @type {Condition[]} */
  const initiators = [
    { initiatorDomains, requestMethods: ["get"] },
    { initiatorDomains, ...(inUse.length && { excludedInitiatorDomains: inUse }) },
    ...forbidden.filter((each) => each.domains.length).map((each) => ({ initiatorDomains, requestDomains: each.domains })),
    ...forbidden.flatMap((each) => each.allowLists).map((allowed) => ({ initiatorDomains, excludedRequestDomains: allowed })),
  ];
  // A sandboxed frame's request names no site. Nor does a bookmark's, which is then stopped and retried too.
  if (working.some((lease) => shown.get(lease.tabId)?.hasSandbox)) {
    initiators.push({ excludedInitiatorDomains: [...new Set([...hostsIn(all), ...initiatorDomains])] });
  }
  return [
    ...initiators.map((initiator) => block({ ...initiator, excludedTabIds, resourceTypes: ["main_frame"] }, 1)),
    // The site itself has been judged already. This spares the user's own links to it.
    ...[...origins].map((origin) => {
      /** @type {Condition} */
      const condition = { urlFilter: `|${origin}/`, excludedTabIds, resourceTypes: ["main_frame"], requestMethods: ["get"] };
      return /** @type {Rule} */ ({ priority: 2, action: { type: "allow" }, condition });
    }),
  ];
}

/** @param {Task} task @param {Forbidden} forbidden @returns {Generator<Rule>} */
function* enforce(task, { domains, allowLists, ports, writes }) {
  const own = leasesOf(task.id);
  const tabIds = own.map((lease) => lease.tabId);
  const unjudged = tabIds.filter((tabId) => !attachments.get(tabId)?.isIntercepting);
  const initiatorDomains = hostsOf(own);
  /** @type {Condition[]} */
  const places = [
    ...(tabIds.length ? [{ tabIds, excludedResourceTypes: DOCUMENTS }] : []),
    ...(unjudged.length ? [{ tabIds: unjudged, resourceTypes: DOCUMENTS }] : []),
    ...(initiatorDomains.length ? [{ tabIds: [NO_TAB], initiatorDomains, resourceTypes: ALL_TYPES }] : []),
  ];
  for (const place of places) {
    if (domains.length) yield block({ ...place, requestDomains: domains });
    for (const port of ports) yield block({ ...place, urlFilter: `:${port}/`, requestDomains: ["127.0.0.1", "localhost", "[::1]"] });
  }
  for (const allowed of unjudged.length ? allowLists : []) {
    yield block({ tabIds: unjudged, resourceTypes: DOCUMENTS, excludedRequestDomains: allowed });
  }
  /** @type {Condition} */
  const writing = { resourceTypes: ALL_TYPES, excludedRequestMethods: ["get", "head", "options"] };
  if (writes && initiatorDomains.length) yield block({ ...writing, tabIds: [NO_TAB], initiatorDomains });
  if (writes && unjudged.length) yield block({ ...writing, tabIds: unjudged });
}

/** Call it after any change that they go by. Fails if Chrome will not take them. */
export function updateRules() {
  return inTurn(async () => {
    // What clears a tab while this is under way counts from the next turn.
    const cleared = new Set([...usersTabs, ...leases.keys()].filter(mayLoad));
    const enforced = [...tasks.values()].flatMap((task) => task.forbidden.flatMap((each) => [...enforce(task, each)]));
    const addRules = [...(await holdNewTabs(cleared)), ...enforced].map((rule, index) => ({ ...rule, id: index + 1 }));
    const wanted = JSON.stringify(addRules);
    if (wanted !== inForce) {
      const removeRuleIds = (await chrome.declarativeNetRequest.getSessionRules()).map((rule) => rule.id);
      await chrome.declarativeNetRequest.updateSessionRules({ addRules, removeRuleIds });
      inForce = wanted;
    }
    await Promise.all([...held].filter(([tabId, isStopped]) => isStopped && cleared.has(tabId)).map(([tabId]) => retry(tabId)));
  });
}

/** Nothing of it has been sent yet. @param {number} tabId */
function retry(tabId) {
  held.delete(tabId);
  return (attachments.has(tabId) ? chrome.debugger.sendCommand({ tabId }, "Page.reload") : chrome.tabs.reload(tabId)).catch(ignore);
}

export async function learnTabs() {
  for (const tab of await chrome.tabs.query({})) usersTabs.add(tab.id ?? NO_TAB);
}

/** Asks Chrome what a leased tab shows. @param {number} tabId */
export async function learnFrames(tabId) {
  const frames = (await chrome.webNavigation.getAllFrames({ tabId })) ?? [];
  for (const frame of frames.sort((a, b) => a.frameId - b.frameId)) if (!frame.errorOccurred) noteFrame(tabId, frame);
  await lookForSandbox({ tabId, allFrames: true });
}

/** A page that is stuck is not waited for. @param {chrome.scripting.InjectionTarget} target */
function lookForSandbox(target) {
  const known = shown.get(target.tabId);
  if (!known || known.hasSandbox) return;
  const looking = chrome.scripting.executeScript({ target, func: () => origin === "null", injectImmediately: true }).then((frames) => {
    known.hasSandbox ||= frames.some((each) => each.result);
    return updateRules();
  });
  return Promise.race([looking.catch(ignore), pause(LOOKING_MS)]);
}

/** @param {number} tabId @param {{frameId: number, url: string}} frame */
function noteFrame(tabId, { frameId, url }) {
  const address = URL.parse(url.replace(/^blob:/, ""));
  if (!address?.protocol.startsWith("http")) return;
  if (frameId === 0 || !shown.has(tabId)) shown.set(tabId, { top: frameId === 0 ? address.origin : "", hosts: new Set() });
  shown.get(tabId)?.hosts.add(address.hostname);
}

/** It comes after the news that a tab is a popup. @param {{tabId: number, frameId: number}} event */
export function onBeforeNavigate({ tabId, frameId }) {
  if (frameId !== 0) return;
  if (mayLoad(tabId)) return void held.delete(tabId);
  held.set(tabId, false);
  if (!leases.has(tabId)) usersTabs.add(tabId);
  updateRules().catch(ignore);
}

/** @param {{tabId: number, frameId: number, error: string}} event */
export function onNavigationFailed({ tabId, frameId, error }) {
  if (frameId !== 0 || !held.has(tabId)) return;
  if (error !== "net::ERR_BLOCKED_BY_CLIENT") return void held.delete(tabId);
  held.set(tabId, true);
  updateRules().catch(ignore);
}

/** @param {{tabId: number, frameId: number, url: string}} event */
export function onCommitted(event) {
  if (event.frameId === 0) held.delete(event.tabId);
  if (leases.has(event.tabId)) {
    noteFrame(event.tabId, event);
    lookForSandbox({ tabId: event.tabId, frameIds: [event.frameId] });
  }
  if (leases.has(event.tabId) || event.frameId === 0) updateRules().catch(ignore);
}

/** @param {number} tabId @param {{isClosed: boolean}} how */
export function forgetTab(tabId, { isClosed }) {
  shown.delete(tabId);
  if (isClosed) {
    usersTabs.delete(tabId);
    held.delete(tabId);
  } else {
    usersTabs.add(tabId);
  }
  return updateRules().catch(ignore);
}

// Keeping the user's window, tab and keyboard as they are, where Chrome would change them for a task.

import { clients, group, leases, tasks } from "./leases.js";
import { tell } from "./link.js";
import { ignore, queue, whenEditable } from "./util.js";

/** Input lets a page open a popup for this long. */
const GESTURE_MS = 5000;
const NOTE_EVERY_MS = 100;

/** @type {{at: number, seen: Promise<[chrome.windows.Window[], chrome.tabs.Tab[]]>} | null} */
let before = null;
/** @type {Map<number, number>} The blank tab that stands in front of each covered one. */
const covers = new Map();
/** @type {Map<number, {windowId: number, index: number}>} Where each tab that is set aside belongs. */
const homes = new Map();
const inTurn = queue();

/** Call it just before the input is sent. Chrome takes calls in order, so nothing need wait. @param {Json} input */
export function noteFocus({ type }) {
  if (type === "mouseMoved" || (before && Date.now() - before.at < NOTE_EVERY_MS)) return;
  before = { at: Date.now(), seen: Promise.all([chrome.windows.getAll(), chrome.tabs.query({ active: true })]) };
}

/**
 * Chrome raises the window in which a page opens a popup, and no extension can hand the keyboard back to another
 * program. Closing a window does, so the page opens it in a window of its own. @param {Lease} lease
 */
export async function setAside(lease) {
  const { windowId, index, pinned, groupId } = await chrome.tabs.get(lease.tabId);
  const home = await chrome.windows.get(windowId, { populate: true });
  if (home.focused || home.state === "minimized" || home.tabs?.length === 1 || pinned || groupId !== lease.groupId) return;
  lease.groupId = null; // or the move would pass for the user's
  homes.set(lease.tabId, { windowId, index });
  await chrome.windows.create({ tabId: lease.tabId, state: "minimized" });
}

/** With its popup, if one came. False if it had not been set aside. @param {number} tabId */
export async function bringBack(tabId) {
  const [home, lease] = [homes.get(tabId), leases.get(tabId)];
  if (!home) return false;
  homes.delete(tabId);
  const tabIds = (await chrome.tabs.query({ windowId: (await chrome.tabs.get(tabId)).windowId })).flatMap((each) => each.id ?? []);
  // An index inside a tab group is refused.
  await chrome.tabs.move(tabIds, home).catch(() => chrome.tabs.move(tabIds, { ...home, index: -1 }));
  if (lease) await group(lease, false);
  return true;
}

/** A tab that has changed windows draws one frame a second, and takes no input, until it has been selected. @param {number} tabId */
export function onMoved(tabId) {
  if (!leases.has(tabId)) return;
  return inTurn(() =>
    whenEditable(async () => {
      const [selected] = await chrome.tabs.query({ active: true, windowId: (await chrome.tabs.get(tabId)).windowId });
      if (selected.id && selected.id !== tabId) await Promise.all([tabId, selected.id].map((id) => chrome.tabs.update(id, { active: true })));
    }),
  );
}

/** Undoes what Chrome has done for a popup. One that got past our script is selected too. @param {number} tabId @param {number} openerId */
export async function putBehind(tabId, openerId) {
  if (await bringBack(openerId)) return;
  if (!before || Date.now() - before.at > GESTURE_MS) return;
  const [[windows, selected], popup, opener] = await Promise.all([before.seen, chrome.tabs.get(tabId), chrome.tabs.get(openerId)]);
  const [home, focused] = [windows.find((each) => each.id === opener.windowId), windows.find((each) => each.focused)];
  const earlier = selected.find((each) => each.windowId === opener.windowId);
  const hasOwnWindow = popup.windowId !== opener.windowId;
  if (hasOwnWindow) await chrome.tabs.move(tabId, { windowId: opener.windowId, index: -1 }).catch(ignore);
  else if (popup.active && earlier?.id) await chrome.tabs.update(earlier.id, { active: true });
  if (home?.state === "minimized") await chrome.windows.update(opener.windowId, { state: "minimized" });
  else if (!focused) await chrome.windows.update(opener.windowId, { focused: false });
  if (focused?.id && (hasOwnWindow || focused !== home)) await chrome.windows.update(focused.id, { focused: true });
}

/** Each client learns which of the tasks' tabs are the selected ones of their windows. */
export async function tellSelected() {
  if (!tasks.size) return;
  const targetIds = (await chrome.tabs.query({ active: true })).flatMap((tab) => leases.get(tab.id ?? -1)?.targetId ?? []);
  for (const client of clients()) tell(client, "Tabs.selected", { targetIds });
}

/** Input to a window's selected tab would raise that window, so a blank tab stands in front meanwhile. @param {Lease} lease */
export async function cover({ tabId }) {
  const { active, windowId, index } = await chrome.tabs.get(tabId);
  if (!active || covers.has(tabId) || (await chrome.windows.get(windowId)).focused) return;
  const blankId = /** @type {number} */ ((await chrome.tabs.create({ url: "about:blank", active: false, windowId, index: index + 1 })).id);
  covers.set(tabId, blankId);
  await chrome.tabs.update(blankId, { active: true });
}

/** @param {number} tabId */
export async function uncover(tabId) {
  const blankId = covers.get(tabId);
  covers.delete(tabId);
  const blank = blankId === undefined ? undefined : await chrome.tabs.get(blankId).catch(ignore);
  if (!blank?.id || (blank.pendingUrl ?? blank.url) !== "about:blank") return; // the user has closed it, or made it theirs
  if (blank.active) await chrome.tabs.update(tabId, { active: true }).catch(ignore);
  await chrome.tabs.remove(blank.id);
}

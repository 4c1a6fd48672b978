// A tab tells that a download begins, and `chrome.downloads` where it lands. The user's own are never passed on.

import { isConnected, tell } from "./link.js";
import { pause } from "./util.js";

const LOOK_EVERY_MS = 250;
const LOOK_AT_FIRST_MS = 20;
/** The two are told of a download at about the same time. */
const APART_MS = 3000;
const COMPARED_LETTERS = 500; // Chrome cuts a long `data:` address
const STATES = { in_progress: "inProgress", complete: "completed", interrupted: "canceled" };

/** @type {Map<number, number>} When each download that no task has taken appeared, by its id. */
const untaken = new Map();

/** @param {chrome.downloads.DownloadItem} item */
export function onDownloadCreated(item) {
  untaken.set(item.id, Date.now());
  setTimeout(() => untaken.delete(item.id), 2 * APART_MS);
}

/** @param {ClientId} client @param {Json} start The event `Page.downloadWillBegin`. */
export async function noteDownload(client, start) {
  tell(client, "Downloads.began", start);
  const id = await take(start.url.slice(0, COMPARED_LETTERS), Date.now());
  for (let wait = LOOK_AT_FIRST_MS; isConnected(client); wait = Math.min(2 * wait, LOOK_EVERY_MS)) {
    const [item] = id === null ? [] : await chrome.downloads.search({ id });
    const state = item ? STATES[item.state] : "canceled";
    const sizes = { receivedBytes: item?.bytesReceived ?? 0, totalBytes: Math.max(0, item?.totalBytes ?? 0) };
    tell(client, "Downloads.progressed", { guid: start.guid, state, ...sizes, filePath: state === "completed" ? item.filename : "" });
    if (state !== "inProgress") return;
    await pause(wait);
  }
}

/** The download from that address which began nearest to that time. @param {string} url @param {number} at */
async function take(url, at) {
  while (Date.now() - at < 10 * APART_MS) {
    const near = [...untaken].filter(([, time]) => time > at - APART_MS).sort(([, a], [, b]) => Math.abs(a - at) - Math.abs(b - at));
    for (const [id] of near) {
      const [item] = await chrome.downloads.search({ id });
      const isIt = item && [item.url, item.finalUrl].some((each) => each.slice(0, COMPARED_LETTERS) === url);
      if (isIt && untaken.delete(id)) return id;
    }
    await pause(LOOK_AT_FIRST_MS);
  }
  return null;
}

// The line to the native host, which passes on the messages of each client: the service, or a program that uses the SDK.

const HOST = "dev.browser_workbench.host";
/** It changes when an extension and a workbench of different versions could no longer work together. */
export const PROTOCOL = 1;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30000;

/** @type {chrome.runtime.Port | null} */
let port = null;
let retryMs = FIRST_RETRY_MS;
let lastClient = 0;
/** @type {Map<number, {client: ClientId, parts: string}>} By the host's number, which the next host uses again. */
const clients = new Map();
/** @type {Map<ClientId, number>} */
const numbers = new Map();
/** @type {string | null} */
export let fault = "It is connecting.";

/**
 * @typedef {object} Listener
 * @property {(client: ClientId, message: Json) => void} onMessage
 * @property {(client: ClientId) => void} onGone
 * @property {() => void} onChange
 */

/** @param {ClientId} client @param {Json} message */
export function send(client, message) {
  if (numbers.has(client)) port?.postMessage({ client: numbers.get(client), ...message });
}

/** @param {ClientId} client @param {string} method @param {Json} params */
export const tell = (client, method, params) => send(client, { method, params });

/** Does nothing if the link is up. An open port also keeps this worker alive. @param {Listener} listener */
export async function connect(listener) {
  if (port) return;
  const opened = (port = chrome.runtime.connectNative(HOST));
  opened.onMessage.addListener((/** @type {Json} */ message) => receive(message, listener));
  opened.onDisconnect.addListener(() => {
    const cause = chrome.runtime.lastError?.message ?? "The native host has exited.";
    if (retryMs === FIRST_RETRY_MS || !fault?.startsWith("The native host failed")) fault = cause;
    port = null;
    for (const number of [...clients.keys()]) drop(number, listener);
    listener.onChange();
    setTimeout(connect, retryMs, listener);
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  });
  // Chrome does not say which profile this is. The host looks for the one whose storage has this mark.
  const mark = crypto.randomUUID();
  await chrome.storage.local.set({ mark });
  if (port === opened) opened.postMessage({ mark });
}

/** @param {Json} message @param {Listener} listener */
function receive(message, listener) {
  if (!("client" in message)) {
    fault = message.fault ? `The native host failed: ${message.fault}` : null;
    if (!fault) retryMs = FIRST_RETRY_MS;
    return listener.onChange();
  }
  if (message.isGone) return drop(message.client, listener);
  let known = clients.get(message.client);
  if (!known) {
    clients.set(message.client, (known = { client: ++lastClient, parts: "" }));
    numbers.set(known.client, message.client);
  }
  // Chrome takes at most 1 MB at a time, so a longer message comes in parts.
  const text = known.parts + message.part;
  known.parts = message.hasMore ? text : "";
  if (!message.hasMore) listener.onMessage(known.client, JSON.parse(text));
}

/** @param {number} number @param {Listener} listener */
function drop(number, listener) {
  const known = clients.get(number);
  if (!known) return;
  clients.delete(number);
  numbers.delete(known.client);
  listener.onGone(known.client);
}

/** @param {ClientId} client */
export const isConnected = (client) => numbers.has(client);

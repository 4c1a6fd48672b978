// Passes the early script's notices on to Python, through a binding that only the isolated world has.

import type { Command } from "./notices.ts";

declare const CHANNEL: string;
declare function tellWorkbench(notice: string): void;

const relay = (event: Event) => tellWorkbench((event as CustomEvent<string>).detail);

export function relayNotices() {
  const command: Command = { name: "relay" };
  performance.addEventListener(`${CHANNEL}:notice`, relay);
  performance.dispatchEvent(new CustomEvent(`${CHANNEL}:command`, { detail: JSON.stringify(command) }));
}

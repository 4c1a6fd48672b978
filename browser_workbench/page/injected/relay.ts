// Passes the early script's notices on to Python, through a binding that only the isolated world has.

import type { Command } from "./notices.ts";

declare const CHANNEL: string;
declare function tellWorkbench(notice: string): void;

function relay(event: Event) {
  const notice = (event as CustomEvent<string>).detail;
  // That tab would make its request as the page's address, which a sandbox denies the page itself.
  if (origin !== "null" || JSON.parse(notice).kind !== "new_tab") tellWorkbench(notice);
}

export function relayNotices() {
  const command: Command = { name: "relay" };
  performance.addEventListener(`${CHANNEL}:notice`, relay);
  performance.dispatchEvent(new CustomEvent(`${CHANNEL}:command`, { detail: JSON.stringify(command) }));
}

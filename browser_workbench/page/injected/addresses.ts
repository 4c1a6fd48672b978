// Which links are given with their address. The others give it when they are asked for.

import { closest, measured } from "./dom.ts";
import { roleOf } from "./roles.ts";
import { rowOf } from "./rows.ts";
import { tidy } from "./util.ts";
import { seenText } from "./visibility.ts";

const MOST_LINKS = 30;

export const isNavigation = (element: Element) => /^(navigation|banner|menu|menubar|tablist|toolbar|tree)$/.test(roleOf(element));

/** The link with the most words, which is nearly always a record's title. */
export const titleLinkOf = measured((row): Element | undefined => {
  const links = [...row.querySelectorAll("a[href]")].slice(0, MOST_LINKS);
  const lengths = links.map((link) => tidy(seenText(link)).length);
  return links[lengths.indexOf(Math.max(...lengths))];
});

/** Within the site, a named link needs no address that was cut short, nor one that is only a detail of its record. */
export function isIdleAddress(link: Element, address: string) {
  if (!address.startsWith("/")) return false;
  if (address.endsWith("…")) return true;
  const row = rowOf(link);
  return !!row && (titleLinkOf(row) ?? link) !== link && !closest(row, isNavigation);
}

// An element's ARIA role.

import { listenersOf, NOTED_EVENTS } from "./bridge.ts";
import { type DomElement, hasTag, holdsValue, isA, isEditingHost, isFrame, measured, nearest } from "./dom.ts";
import { words } from "./util.ts";

const lookup = (roles: Record<string, string>) => new Map(Object.entries(roles));

const TAG_ROLES = lookup({
  article: "article", aside: "complementary", blockquote: "blockquote", button: "button", canvas: "canvas",
  caption: "caption", dialog: "dialog", fieldset: "group", frame: "iframe", iframe: "iframe", hr: "separator",
  h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading", img: "img",
  li: "listitem", main: "main", menu: "list", meter: "meter", nav: "navigation", ol: "list", output: "status",
  p: "paragraph", progress: "progressbar", summary: "button", table: "table", td: "cell", textarea: "textbox",
  tr: "row", ul: "list", video: "video", audio: "audio", search: "search",
});
const INPUT_ROLES = lookup({
  button: "button", checkbox: "checkbox", file: "button", image: "button", number: "spinbutton", radio: "radio",
  range: "slider", reset: "button", search: "searchbox", submit: "button",
});
const CONTROL_ROLES = words(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox " +
    "slider spinbutton switch tab textbox treeitem iframe canvas video audio",
);
export const REGION_ROLES = words(
  "alertdialog application article complementary dialog form grid group list main menu navigation radiogroup " +
    "region search table tabpanel toolbar tree treegrid",
);
const KNOWN_ROLES = new Set([
  ...CONTROL_ROLES,
  ...REGION_ROLES,
  ...words(
    "alert banner blockquote caption cell columnheader contentinfo feed gridcell heading img listitem log " +
      "menubar meter paragraph progressbar row rowheader status tablist timer tooltip",
  ),
]);
export const hasOwnLabel = (element: DomElement) => element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");

export const roleOf = measured((element) => {
  const tag = element.localName;
  if (isFrame(element)) return "iframe";
  const declared = element.getAttribute("role")?.toLowerCase().split(/\s+/) ?? [];
  const known = declared.find((role) => KNOWN_ROLES.has(role));
  if (known) return known;
  if (hasTag(element, "input")) return INPUT_ROLES.get(element.type) ?? (element.list ? "combobox" : "textbox");
  if (hasTag(element, "select")) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (tag === "a" || tag === "area") return element.hasAttribute("href") ? "link" : "generic";
  if (isEditingHost(element)) return "textbox";
  if (tag !== "button" && (declared.includes("presentation") || declared.includes("none"))) return "generic";
  if (hasTag(element, "th")) return element.scope === "row" || element.nextElementSibling?.localName === "td" ? "rowheader" : "columnheader";
  if (tag === "section") return hasOwnLabel(element) ? "region" : "generic";
  if (tag === "form") return hasOwnLabel(element) ? "form" : "generic";
  if (tag === "svg") return hasOwnLabel(element) || element.querySelector(":scope > title") ? "img" : "generic";
  if ((tag === "header" || tag === "footer") && !nearest(element, "article, aside, main, nav, section, dialog")) {
    return tag === "header" ? "banner" : "contentinfo";
  }
  return TAG_ROLES.get(tag) ?? "generic";
});
// A listener on the whole document knows its elements by such marks.
const DELEGATED = ["[data-action]", "[data-toggle]", "[data-bs-toggle]", "[phx-click]", "span.btn", "div.btn", "a:not([href], [name], [id])"];
const INLINE_HANDLER = [...NOTED_EVENTS.map((type) => `[on${type}]`), ...DELEGATED].join();
// A framework's root listens to every kind of event on behalf of the elements within it.
const MOST_OWN_LISTENERS = 9;

export function listens(element: DomElement) {
  const kinds = listenersOf(element)?.size ?? 0;
  return kinds ? kinds <= MOST_OWN_LISTENERS : isA(element, INLINE_HANDLER);
}

export const isControl = (element: DomElement) => CONTROL_ROLES.has(roleOf(element)) || holdsValue(element);

export function hasTwin(element: DomElement) {
  const like = (other: Element | null) => other?.localName === element.localName && other.classList[0] === element.classList[0];
  return like(element.previousElementSibling) || like(element.nextElementSibling);
}

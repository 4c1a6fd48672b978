// What an element is, and whether a person could act on it.

const TAG_ROLES = {
  __proto__: null,
  article: "article", aside: "complementary", blockquote: "blockquote", button: "button", canvas: "canvas",
  caption: "caption", dialog: "dialog", fieldset: "group", frame: "iframe", iframe: "iframe", hr: "separator",
  h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading", img: "img",
  li: "listitem", main: "main", menu: "list", meter: "meter", nav: "navigation", ol: "list", output: "status",
  p: "paragraph", progress: "progressbar", summary: "button", table: "table", td: "cell", textarea: "textbox",
  tr: "row", ul: "list", video: "video", audio: "audio", search: "search",
};
const INPUT_ROLES = {
  __proto__: null,
  button: "button", checkbox: "checkbox", file: "button", image: "button", number: "spinbutton", radio: "radio",
  range: "slider", reset: "button", search: "searchbox", submit: "button",
};
const CONTROL_ROLES = words(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox " +
    "slider spinbutton switch tab textbox treeitem iframe canvas video audio",
);
const REGION_ROLES = words(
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

const isEditingHost = (element) => element.isContentEditable && !parentOf(element)?.isContentEditable;
const holdsValue = (element) => /^(input|textarea|select)$/.test(element.localName) || isEditingHost(element);
const hasOwnLabel = (element) => element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");

const roleOf = measured((element) => {
  const tag = element.localName;
  if (isFrame(element)) return "iframe";
  const declared = element.getAttribute("role")?.toLowerCase().split(/\s+/) ?? [];
  const known = declared.find((role) => KNOWN_ROLES.has(role));
  if (known) return known;
  if (tag === "input") return INPUT_ROLES[element.type] ?? (element.list ? "combobox" : "textbox");
  if (tag === "select") return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (tag === "a" || tag === "area") return element.hasAttribute("href") ? "link" : "generic";
  if (isEditingHost(element)) return "textbox";
  if (tag !== "button" && (declared.includes("presentation") || declared.includes("none"))) return "generic";
  if (tag === "th") return element.scope === "row" || element.nextElementSibling?.localName === "td" ? "rowheader" : "columnheader";
  if (tag === "section") return hasOwnLabel(element) ? "region" : "generic";
  if (tag === "form") return hasOwnLabel(element) ? "form" : "generic";
  if (tag === "svg") return hasOwnLabel(element) || element.querySelector(":scope > title") ? "img" : "generic";
  if ((tag === "header" || tag === "footer") && !nearest(element, "article, aside, main, nav, section, dialog")) {
    return tag === "header" ? "banner" : "contentinfo";
  }
  return TAG_ROLES[tag] ?? "generic";
});

const ACTIVE_CURSOR = /^(pointer|grab|grabbing|move|all-scroll|zoom-in|\w+-resize)$/;
// A listener on the whole document knows its elements by such marks.
const DELEGATED = ["[data-action]", "[data-toggle]", "[data-bs-toggle]", "[phx-click]", "span.btn", "div.btn", "a:not([href], [name], [id])"];
const INLINE_HANDLER = [...NOTED_EVENTS.map((type) => `[on${type}]`), ...DELEGATED].join();
// A framework's root listens to every kind of event on behalf of the elements within it.
const MOST_OWN_LISTENERS = 9;

function listens(element) {
  const kinds = listeners.get(element)?.size ?? 0;
  return kinds ? kinds <= MOST_OWN_LISTENERS : isA(element, INLINE_HANDLER);
}

function hasOwnCursor(element) {
  const cursor = styleOf(element).cursor;
  const parent = parentOf(element);
  return ACTIVE_CURSOR.test(cursor) && (!parent || styleOf(parent).cursor !== cursor);
}

const isControl = (element) => CONTROL_ROLES.has(roleOf(element)) || holdsValue(element);

/** One of several like items whose list listens, or shows the cursor, for all of them. */
function isDelegatedItem(element) {
  const parent = parentOf(element);
  const list = parent && listAround(element, parent);
  if (!list || !respondsItself(list) || isControl(list)) return false;
  return element.querySelector("a[href], button, input, [role=option], [role=menuitem]") === null;
}

function listAround(element, parent) {
  const role = roleOf(element);
  if (role === "gridcell" || (role === "cell" && /^\s*\d\d?\s*$/.test(element.textContent) && isCalendarRow(parent))) {
    return nearest(element, "table, [role=grid], [role=treegrid]");
  }
  if (element.localName === "tr") return parent.localName === "tbody" && !respondsItself(parent) ? parentOf(parent) : parent;
  if (isBlock(element)) return element.localName === "li" || hasTwin(element) ? parent : null;
  // Under a pointer cursor, words side by side are more often the parts of one button.
  const isChip = listens(parent) && !hasOwnCursor(parent) && hasTwin(element) && !!tidy(element.textContent);
  return isChip && ![...parent.childNodes].some((node) => isText(node) && node.data.trim()) ? parent : null;
}

const isCalendarRow = (row) => row.textContent.trim().length < 120 && /^[\s\d]*$/.test(row.textContent);

function hasTwin(element) {
  const like = (other) => other?.localName === element.localName && other.classList[0] === element.classList[0];
  return like(element.previousElementSibling) || like(element.nextElementSibling);
}

const respondsItself = measured((element) => {
  if (element === document.body || element === document.documentElement) return false;
  if (element.localName === "label" && element.control) return false;
  return listens(element) || hasOwnCursor(element) || element.getAttribute("draggable") === "true";
});

/** A wordless picture inside something clickable, which may well have a meaning of its own. */
function isInnerIcon(element) {
  if (styleOf(element).cursor !== "pointer" || element.ownerSVGElement) return false;
  if (element.localName !== "svg" && (element.firstElementChild || tidy(element.textContent))) return false;
  const box = boxOf(element);
  if (box.width < 8 || box.height < 8 || box.width > 48 || box.height > 48) return false;
  const owner = closest(parentOf(element), (each) => isControl(each) || each.localName === "label" || respondsItself(each));
  return !!owner && !isControl(owner) && owner.localName !== "label" && !!tidy(owner.textContent) && !!hintOf(element);
}

/** It holds one control and no other words, so a line of its own would say nothing new. */
const onlyWrapsControl = measured((element) => {
  const child = element.firstElementChild;
  if (!child || element.childElementCount > 1 || element.getAttribute("draggable") === "true" || rootOf(element)) return false;
  if (element.textContent.trim().length !== child.textContent.trim().length || isGone(child)) return false;
  return isControl(child) || (child.localName === "label" && !!child.control) || onlyWrapsControl(child);
});

/** The frame that a component draws around its input, which listens only to pass the focus on. */
function onlyDressesField(element) {
  if (element.childElementCount > 6 || hasOwnCursor(element) || element.draggable || listeners.get(element)?.has("drop")) return false;
  const field = (rootOf(element) ?? element).querySelector("input:not([type=checkbox], [type=radio], [type=file], [type=hidden])");
  if (!field || roleOf(element) !== "generic" || isGone(field) || boxOf(element).height > 80) return false;
  return textsOf(element, 3, isControl).every((text) => nameOf(field).includes(text));
}

/** Clicking it does something. */
const isActionable = measured((element) => {
  if (isControl(element)) return true;
  if (element.isContentEditable) return false;
  if (respondsItself(element) || isDelegatedItem(element)) return !onlyWrapsControl(element) && !onlyDressesField(element);
  if (isInnerIcon(element)) return true;
  if (roleOf(element) === "gridcell" && element.hasAttribute("tabindex")) return !onlyWrapsControl(element);
  return element.getAttribute("tabindex") === "0" || element.hasAttribute("aria-haspopup") || element.hasAttribute("aria-sort");
});

const takesRef = (element) =>
  isActionable(element) || isScroller(element) || revealsOnHover(element) || (REGION_ROLES.has(roleOf(element)) && !!nameOf(element));

function isDisabled(element) {
  return isA(element, ":disabled") || closest(element, (each) => each.getAttribute("aria-disabled") === "true") !== null;
}

// Where in a list a link or a form leads, by comparing its address with the page's own.

import { submitsForm } from "./controls.ts";
import { type DomElement, hasTag } from "./dom.ts";

const PAGE_KEY = /^(.*[_.[-])?(p|pg|pn|paged|(cur(rent)?_?|[a-z]+)?page(_?(no|nr|num|number|index))?|page\[number|seite|pagina|strona|sida|sayfa)\]?$/i;
const OFFSET_KEY = /^(.*[_.[-])?(offset|skip|start(_?(at|index|row))?|limitstart|pos|first)\]?$/i;
const CURSOR_KEY = /cursor|^(after|before|marker|max_?id|starting_after)$|(page|next|continuation)_?token/i;
const SIZE_KEY = /per.?page|size|limit$|^(rows|count|n)$/i;
const NUMBERED_PATH = /^(.*?)[/_-]?((?:page|seite|pagina|strona|p)[/_-]?)?(\d+)(?:\.\w+)?\/?$/i;

export interface Move {
  /** How far on it leads: negative is back, and 0 is this very page. A cursor counts as 1. */
  by: number;
  /** The address itself says that this is paging. Otherwise a number differs, which might be a record's. */
  isNamed: boolean;
  key: string;
  /** The page's own address has that number too. */
  from: number | null;
}

/** A route in the fragment counts as part of the address. */
function partsOf(url: URL) {
  const [route, query = ""] = /^#[^/]*=/.test(url.hash) ? ["", url.hash.slice(1)] : url.hash.includes("/") ? url.hash.split("?") : [""];
  return { path: url.pathname + route, query: new Map([...url.searchParams, ...new URLSearchParams(query)]) };
}

const numberIn = (text: string | undefined) => (/^\d{1,9}$/.test(text ?? "") ? Number(text) : null);

/** Null for a link that runs a script, and for a button. A form counts if it holds nothing but hidden fields. */
export function addressOf(element: DomElement) {
  if (hasTag(element, "a")) return /^(#?$|#!?$|javascript:)/.test(element.getAttribute("href") ?? "") ? null : URL.parse(element.href);
  if (!submitsForm(element)) return null;
  const url = URL.parse(element.getAttribute("formaction") ?? element.form!.getAttribute("action") ?? "", location.href);
  const fields = [...element.form!.querySelectorAll("input, select, textarea")].filter((each: DomElement) => each.type !== "submit");
  if (!url || fields.some((each: DomElement) => each.type !== "hidden")) return null;
  for (const field of [...fields, element] as HTMLInputElement[]) if (field.name) url.searchParams.set(field.name, field.value);
  return url;
}

export const isSamePath = (url: URL) => url.origin === location.origin && partsOf(url).path === partsOf(new URL(location.href)).path;

/** Null if the address is not that of another part of this page's list. */
export function moveTo(url: URL): Move | null {
  const [here, there] = [partsOf(new URL(location.href)), partsOf(url)];
  const changed = [...there.query].filter(([key, value]) => value && here.query.get(key) !== value).map(([key]) => key);
  const move = (key: string, first: number, isNamed: boolean) => {
    const from = numberIn(here.query.get(key));
    return { by: numberIn(there.query.get(key))! - (from ?? first), isNamed, key, from };
  };
  if (here.path === there.path) {
    const numeric = changed.filter((key) => numberIn(there.query.get(key)) !== null && !SIZE_KEY.test(key));
    const named = numeric.find((key) => PAGE_KEY.test(key) || OFFSET_KEY.test(key));
    if (named) return move(named, PAGE_KEY.test(named) ? 1 : 0, true);
    const cursor = changed.find((key) => CURSOR_KEY.test(key));
    if (cursor) return { by: 1, isNamed: false, key: cursor, from: null };
    return numeric.length === 1 && changed.length === 1 ? move(numeric[0], 0, false) : null;
  }
  const [own, other] = [NUMBERED_PATH.exec(here.path), NUMBERED_PATH.exec(there.path)];
  if (!other || url.origin !== location.origin) return null;
  const bare = (path: string) => path.replace(/(\/index)?\.\w+$/, "").replace(/\/$/, "");
  const from = own && own[1] === other[1] && own[2] === other[2] ? Number(own[3]) : null;
  if (from === null && !other[2] && bare(here.path) !== other[1]) return null;
  return { by: Number(other[3]) - (from ?? 1), isNamed: (other[2]?.length ?? 0) > 2, key: "/", from };
}

export const isCursor = ({ key }: Move) => CURSOR_KEY.test(key);

/** The part of the page's own address that says it is not a list's first page. */
export function laterPageInAddress() {
  const { path, query } = partsOf(new URL(location.href));
  const isLater = ([key, value]: [string, string]) => (/^(paged?|page_?(no|num|number))$/i.test(key) ? Number(value) > 1 : /^(offset|skip)$/i.test(key) && Number(value) > 0);
  const inPath = /\/page[/-](\d+)/.exec(path);
  return [...query].find(isLater)?.join("=") ?? (inPath && Number(inPath[1]) > 1 ? inPath[0] : null);
}

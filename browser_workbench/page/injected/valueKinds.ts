// What kind of value a text is, by its form alone.

export type ValueKind = "date" | "amount" | "number" | "email" | "text";

const NUMBER = /^[#(]?[-+−–]? ?\d[\d,.'’ ]*%?\)?$/;
const MONEY = /^\(?[-+−–]? ?([A-Z]{0,2}\p{Sc}|[A-Z]{3} ) ?[-−]?\d[\d,.'’ ]*\)?$|^\(?[-+−–]? ?\d[\d,.'’ ]*(\p{Sc}| [A-Z]{3})\)?$|^\(?[-+−–]?\d[\d,.'’ ]*[.,]\d\d\)?$/u;
const DATE = /^(\p{L}+,? )?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?\/\d\d?|\d\d?:\d\d|\d\d?\.? \p{L}{3,}\.?,? \d{4}|\p{L}{3,}\.? \d\d?, \d{4})(?!\d).{0,20}$|^.{2,20} ago$/u;

export function kindOf(text: string): ValueKind {
  if (text.length > 80) return "text";
  if (DATE.test(text)) return "date";
  if (MONEY.test(text)) return "amount";
  if (NUMBER.test(text)) return "number";
  return /^[^\s@]+@[^\s@]+\.\w+$/.test(text) ? "email" : "text";
}

export const isNumeric = (text: string) => /amount|number/.test(kindOf(text));

/** An amount may be written without its cents, so the two count as one. */
export const broadKind = (kind: ValueKind) => (kind === "amount" ? "number" : kind);

/** The last separator is the decimal one, unless three digits follow it. */
export function numberIn(text: string) {
  const [, whole, fraction = ""] = /^(.*?)(?:[.,](\d{1,2}|\d{4,}))?\D*$/.exec(text)!;
  return Number(`${whole.replace(/\D/g, "")}.${fraction}0`) * (/^\D*[-−–(]/.test(text) ? -1 : 1);
}

/** A short text's letters and digits, each run as one: "12 km" is "9 a". */
export const formOf = (text: string) => (text.length > 30 ? "" : text.replace(/\p{L}+( \p{L}+)*/gu, "a").replace(/\d+/g, "9"));

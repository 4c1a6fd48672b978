// Whether a page asks for a sign-in in place of what was wanted.

import { type DomElement, isA, isShown, nearest, queryAll } from "./dom.ts";
import { tidy } from "./util.ts";

const TYPED = "input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button], [type=image], [type=search]), textarea";
const MOST_FIELDS = 4;
const SAYS_SIGN_IN = /\b(sign|log)[ -]?[io]n\b|anmeld|connexion|iniciar sesi|accedi|inloggen|logowanie|вход|ログイン|登录|로그인/i;
const SAYS_EXPIRED = /\bsession (has |is )?(expired|timed out|ended|invalid)|\b(been|are|were) (signed|logged) out\b|sitzung .*abgelaufen|session (a )?expiré|sesión (ha )?(caducado|expirado)/i;

/** `form` if it asks for a password, or for a user's name first. `expired` if it only says that the session is over. */
export function signInState(): "form" | "expired" | null {
  // A box in a site's header asks nothing of one who reads the page.
  const fields = queryAll(TYPED).filter((each) => isShown(each) && !nearest(each, "header, nav, aside, footer"));
  const isPassword = (each: DomElement) => each.type === "password";
  const titles = [document.title, ...queryAll("h1, h2, h3, [role=heading], [role=alert]").filter(isShown).map((each) => tidy(each.textContent))];
  const saysSignIn = titles.some((text) => text.length < 80 && SAYS_SIGN_IN.test(text));
  const [password, another] = fields.filter(isPassword);
  const beside = password ? fields.filter((each) => each.form === password.form) : [];
  if (password && !another && beside.length <= MOST_FIELDS && !isA(password, "[autocomplete=new-password]") && (saysSignIn || beside.length > 1 || fields.length === 1)) return "form";
  if (fields.length === 1 && saysSignIn && isA(fields[0], "[type=email], [autocomplete~=username], [name*=user i], [name*=login i], [name*=mail i]")) return "form";
  const short = (document.body?.innerText.length ?? 0) < 600 ? [tidy(document.body?.innerText ?? "")] : [];
  return [...titles, ...short].some((text) => SAYS_EXPIRED.test(text)) ? "expired" : null;
}

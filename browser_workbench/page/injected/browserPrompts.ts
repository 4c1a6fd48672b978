// The browser's own prompts raise no event, and many take every later click. So the early script holds the calls
// that would raise one, until `dialog` answers. While a person has the page, the calls go to the browser.

import { holdAppLinks } from "./appLinks.ts";
import { watchClipboard } from "./clipboard.ts";
import { holdLeaving } from "./leaving.ts";
import { openNotices } from "./notices.ts";
import { holdPermissions } from "./permissions.ts";
import { holdPickers } from "./pickers.ts";
import { holdPopups } from "./popups.ts";
import { holdPrinting } from "./printRequests.ts";

export function holdBrowserPrompts() {
  openNotices();
  holdPermissions();
  holdPrinting();
  holdPickers();
  holdAppLinks();
  holdPopups();
  holdLeaving();
  watchClipboard();
}

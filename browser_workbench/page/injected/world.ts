// @ts-nocheck
// The entry point of the bundle for our isolated world.

import { noteListener, noteRoot, takeSuspectedHosts } from "./bridge.ts";
import { accountForChanges } from "./diff.ts";
import { refresh } from "./dom.ts";
import { elementOf, nextRef, skipRefsBelow } from "./refs.ts";
import { countCall } from "./settle.ts";
import { Refusal } from "./util.ts";
import * as api from "./api.ts";

export async function call(name, args, firstFreeRef, changesWereUsed) {
  countCall();
  accountForChanges(changesWereUsed);
  skipRefsBelow(firstFreeRef);
  refresh();
  try {
    const value = await api[name](...args);
    return { value, nextRef };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: [error.code, error.message], nextRef };
    throw error;
  }
}

export { elementOf, noteListener, noteRoot, takeSuspectedHosts };

// The entry point of the bundle that runs in our isolated world. `page/world.py` is its other end.

import { noteListener, noteRoot, takeSuspectedHosts } from "./bridge.ts";
import { accountForChanges, forgetBaseline } from "./diff.ts";
import { refresh } from "./dom.ts";
import { elementOf, nextRefNumber, resetRefs, skipRefsBelow } from "./refs.ts";
import { relayNotices } from "./relay.ts";
import { abandonWaits } from "./settle.ts";
import { teaching } from "./teaching/listeners.ts";
import { Refusal } from "./util.ts";
import * as api from "./api.ts";

/**
 * Runs one function of the API on fresh measurements. Ref numbers below `firstFreeRef` are taken,
 * and `changesWereUsed` says whether the model got the changes that came with the last wait.
 */
export async function call(name: keyof typeof api, args: unknown[], firstFreeRef: number, changesWereUsed: boolean) {
  abandonWaits();
  accountForChanges(changesWereUsed);
  skipRefsBelow(firstFreeRef);
  refresh();
  try {
    const value: unknown = await Reflect.apply(api[name], undefined, args);
    return { value, nextRef: nextRefNumber() };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: [error.code, error.message], nextRef: nextRefNumber() };
    throw error;
  }
}

/** A document that comes back from the browser's cache starts afresh. */
export function start(prefix: string) {
  resetRefs(prefix);
  forgetBaseline();
  relayNotices();
  return true;
}

// These take or give nodes, which only CDP's handles can carry.
export { elementOf, noteListener, noteRoot, takeSuspectedHosts };
// A recording calls these between a person's events, and must not end the waits that `call` would.
export { teaching };

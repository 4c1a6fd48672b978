const EDIT_ATTEMPTS = 50;

export function ignore() {}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Gives a function that runs its jobs one after another, whether or not they fail. */
export function queue() {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** @type {<T>(job: () => Promise<T>) => Promise<T>} */
  return (job) => {
    const result = last.then(job);
    last = result.catch(ignore);
    return result;
  };
}

/** Chrome refuses any change to its tabs while the user is dragging one. @template T @param {() => Promise<T>} edit */
export async function whenEditable(edit) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await edit();
    } catch (error) {
      if (attempt === EDIT_ATTEMPTS || !String(error).includes("cannot be edited")) throw error;
      await pause(200);
    }
  }
}

/** CDP's name for each tab, which is also the id of its top frame. */
export async function targetIds() {
  const targets = await chrome.debugger.getTargets();
  return new Map(targets.filter((each) => each.type === "page" && each.tabId).reverse().map((each) => [each.tabId, each.id]));
}

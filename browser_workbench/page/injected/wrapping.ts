// Wrappers for the page's own functions. They are proxies that print as the originals, so a page cannot tell them apart.

// The page may replace these later.
const { apply } = Reflect;
const { Proxy } = window;

export type Method = (...args: unknown[]) => unknown;
export type Trap<Self> = (original: Method, self: Self, args: unknown[]) => unknown;

const originals = new WeakMap<object, object>();

export function disguised<T extends object>(original: T, traps: ProxyHandler<T>) {
  const wrapper = new Proxy(original, traps);
  originals.set(wrapper, original);
  return wrapper;
}

/** An owner or a method that this page lacks is skipped. */
export function wrap<Self extends object>(owner: Self | undefined, name: string, trap: Trap<Self>) {
  const methods = owner as Record<string, Method | undefined> | undefined;
  if (methods?.[name]) methods[name] = disguised(methods[name], { apply: trap });
}

export function after<Self extends object, Result>(owner: Self, name: string, react: (self: Self, args: unknown[], result: Result) => unknown) {
  wrap(owner, name, (original, self, args) => {
    const result = apply(original, self, args);
    react(self, args, result as Result);
    return result;
  });
}

export function hideWrappers() {
  wrap(Function.prototype, "toString", (original, self, args) => apply(original, originals.get(self) ?? self, args));
}

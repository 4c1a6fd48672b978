// What `window.open` returns for a popup that `popups.ts` opens a moment later. It keeps what the page does to it
// until then, and afterwards passes everything on.

import { disguised, type Method } from "./wrapping.ts";

const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
const { Proxy, URL } = window;

type Anything = Record<PropertyKey, unknown>;

const ITSELF = ["window", "self", "top", "parent", "frames"];
const WRITING = ["open", "write", "writeln", "close"];
/** A blank popup has the same as its opener, or as good as. */
const SHARED = ["localStorage", "navigator", "screen", "console", "origin", "crypto"];
const standIns = new WeakMap<object, Window>();
let knowsSources = false;

/** A page may check that a message is from the very window that it opened. */
function swapSources() {
  if (knowsSources) return;
  knowsSources = true;
  const descriptor = getOwnPropertyDescriptor(MessageEvent.prototype, "source")!;
  const get = disguised(descriptor.get as Method, {
    apply(original, self, args) {
      const source = apply(original, self, args) as object | null;
      return (source && standIns.get(source)) ?? source;
    },
  });
  defineProperty(MessageEvent.prototype, "source", { ...descriptor, get });
}

function member(owner: object, key: PropertyKey) {
  const value = (owner as Anything)[key];
  return typeof value === "function" && !value.prototype ? (...args: unknown[]) => apply(value, owner, args) : value;
}

export class Popup {
  /** Undefined until it has been opened, and null if Chrome blocked it. */
  real: Window | null | undefined;
  /** Where the page has sent it meanwhile. */
  wantedUrl: string | undefined;
  readonly standIn: Window;
  private isLive = false;
  private readonly calls: ((real: Window) => void)[] = [];
  private readonly values: Anything;
  /** No script runs in it. */
  private readonly draft = document.implementation.createHTMLDocument("");
  private readonly writes: [PropertyKey, unknown[]][] = [];
  private hasGivenNodes = false;

  constructor(name: string) {
    this.values = { name, closed: false, opener: window, document: this.documentStandIn(), location: this.locationStandIn() };
    this.standIn = new Proxy({} as Window, {
      get: (_, key) => this.get(key),
      set: (_, key, value) => (this.set(key, value), true),
      has: (_, key) => key in (this.live ?? window),
      getPrototypeOf: () => Object.getPrototypeOf(this.live ?? window),
    });
  }

  private get live() {
    return this.isLive ? this.real! : null;
  }

  /** Does to the real window what the page has done so far. */
  catchUp() {
    const real = this.real;
    if (!real) return void (this.values.closed = true);
    standIns.set(real, this.standIn);
    swapSources();
    this.isLive = true;
    for (const step of [(each: Window) => this.fill(each.document), ...this.calls.splice(0)]) {
      try {
        step(real);
      } catch (error) {
        reportError(error);
      }
    }
  }

  private fill(real: Document) {
    if (!this.hasGivenNodes) return this.writes.forEach(([key, args]) => (member(real, key) as Method)(...args));
    real.replaceChild(real.adoptNode(this.draft.documentElement), real.documentElement);
    for (const dead of real.querySelectorAll("script")) {
      const script = real.createElement("script");
      for (const { name, value } of dead.attributes) script.setAttribute(name, value);
      script.append(...dead.childNodes);
      dead.replaceWith(script);
    }
  }

  private get(key: PropertyKey): unknown {
    if (key === "focus") return () => {};
    if (ITSELF.includes(key as string)) return this.standIn;
    if (this.live) return member(this.live, key);
    if (Object.hasOwn(this.values, key)) return this.values[key];
    if (key === "sessionStorage") return this.storageStandIn();
    if (SHARED.includes(key as string)) return (window as unknown as Anything)[key];
    const own = key in EventTarget.prototype || key in window ? (window as unknown as Anything)[key] : undefined;
    if (typeof own !== "function" || own.prototype) return typeof own === "number" ? own : undefined;
    return (...args: unknown[]) => {
      this.values.closed ||= key === "close";
      const call = (real: Window) => void (member(real, key) as Method)(...args);
      if (this.live) call(this.live);
      else this.calls.push(call);
    };
  }

  private set(key: PropertyKey, value: unknown) {
    const assign = (real: Window) => void ((real as unknown as Anything)[key] = value);
    if (this.live) return assign(this.live);
    if (key === "location") return this.goTo(value);
    this.values[key] = value;
    this.calls.push(assign);
  }

  private goTo(address: unknown) {
    if (this.live) this.live.location.href = String(address);
    else this.wantedUrl = new URL(String(address), document.baseURI).href;
  }

  /** A popup begins with a copy of its opener's. */
  private storageStandIn() {
    const later = (call: (storage: Storage) => unknown) => (this.live ? call(this.live.sessionStorage) : this.calls.push((real) => call(real.sessionStorage)));
    return new Proxy({}, {
      get: (_, key) => (/^(setItem|removeItem|clear)$/.test(String(key)) ? (...args: unknown[]) => void later((storage) => (member(storage, key) as Method)(...args)) : member(sessionStorage, key)),
      set: (_, key, value) => (later((storage) => Reflect.set(storage, key, value)), true),
    });
  }

  private locationStandIn() {
    const early: Anything = { href: "about:blank", assign: (to: unknown) => this.goTo(to), replace: (to: unknown) => this.goTo(to), toString: () => "about:blank" };
    return new Proxy({}, {
      get: (_, key) => (this.live ? member(this.live.location, key) : early[key]),
      set: (_, key, value) => (key === "href" ? this.goTo(value) : this.live && Reflect.set(this.live.location, key, value), true),
    });
  }

  private documentStandIn() {
    const standIn: Document = new Proxy({} as Document, {
      get: (_, key) => {
        if (this.live) return member(this.live.document, key);
        if (key === "location" || key === "defaultView") return key === "location" ? this.values.location : this.standIn;
        this.hasGivenNodes ||= !WRITING.includes(key as string);
        if (!WRITING.includes(key as string)) return member(this.draft, key);
        return (...args: unknown[]) => {
          this.writes.push([key, args]);
          (member(this.live?.document ?? this.draft, key) as Method)(...args);
          return key === "open" ? standIn : undefined;
        };
      },
      set: (_, key, value) => {
        if (key === "location") this.goTo(value);
        else if (this.live) Reflect.set(this.live.document, key, value);
        else this.calls.push((real) => Reflect.set(real.document, key, value));
        return true;
      },
    });
    return standIn;
  }
}

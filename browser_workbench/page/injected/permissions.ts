// Holds the calls that would raise a permission prompt, a passkey prompt or a chooser of the browser's.

import { afterGesture, type Answer, ask, hold, onCommand, personHasPage } from "./notices.ts";
import { begin, finish } from "./work.ts";
import { disguised, type Method, wrap } from "./wrapping.ts";

const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
const { AbortController, AbortSignal, DOMException, navigator } = window;
const { query } = Permissions.prototype;
/** Many of these interfaces are in secure documents only, or on some systems. */
const interfaces = window as unknown as Record<string, { prototype: object } | undefined>;

/** Granted in this document alone. The browser knows nothing of them. */
const granted = new Set<string>();

/** Settling must not end before the notice that may follow. */
function awaited<T>(promise: Promise<T>) {
  const work = begin("requests", 0);
  return promise.finally(() => finish(work));
}

/** What the profile says. */
async function stateOf(name: string): Promise<PermissionState> {
  try {
    return apply(realState, await awaited(apply(query, navigator.permissions, [{ name }])), []);
  } catch {
    return "prompt";
  }
}

async function undecided(...names: string[]) {
  const states = await Promise.all(names.map(stateOf));
  const open = names.filter((_, i) => states[i] === "prompt");
  return open.length && !states.includes("denied") ? { kind: "permission", names: open } : null;
}

/** Returns the browser's own getter. */
function showGranted<Self extends object>(owner: Self, property: string, nameOf: (self: Self) => string) {
  const descriptor = getOwnPropertyDescriptor(owner, property)!;
  const get = disguised(descriptor.get as Method, {
    apply: (original, self, args) => (granted.has(nameOf(self)) ? "granted" : apply(original, self, args)),
  });
  defineProperty(owner, property, { ...descriptor, get });
  return descriptor.get!;
}

let realState: () => PermissionState;

// --- Location. The page gets the place that the answer names, and never the machine's own.

function position([latitude, longitude]: [number, number]) {
  const numbers = { latitude, longitude, accuracy: 10, altitude: null, altitudeAccuracy: null, heading: null, speed: null };
  const coords = Object.setPrototypeOf({ ...numbers, toJSON: () => numbers }, GeolocationCoordinates.prototype);
  const timestamp = Date.now();
  return Object.setPrototypeOf({ coords, timestamp, toJSON: () => ({ coords: numbers, timestamp }) }, GeolocationPosition.prototype);
}

async function locate(args: unknown[], real: () => void, isWanted: () => boolean) {
  const state = await stateOf("geolocation");
  const { verdict, value }: Answer = state === "denied" ? { verdict: "real" } : await ask({ kind: "location", isGranted: state === "granted" });
  const [found, failed] = args as [PositionCallback, PositionErrorCallback?];
  if (!isWanted()) return;
  if (verdict === "real") return real();
  if (value) return granted.add("geolocation"), found(position(value as [number, number]));
  const error = verdict === "accept" ? { code: 2, message: "Position unavailable" } : { code: 1, message: "User denied Geolocation" };
  failed?.(Object.setPrototypeOf(error, GeolocationPositionError.prototype));
}

function holdLocation() {
  const passes = (args: unknown[]) => personHasPage() || typeof args[0] !== "function";
  /** Ours, with the browser's own number if it took the watch over. */
  const watches = new Map<unknown, unknown>();
  let lastWatch = 1e6;
  wrap(Geolocation.prototype, "getCurrentPosition", (original, self, args) => {
    const real = () => apply(original, self, args);
    return passes(args) ? real() : void locate(args, real, () => true);
  });
  wrap(Geolocation.prototype, "watchPosition", (original, self, args) => {
    if (passes(args)) return apply(original, self, args);
    const id = ++lastWatch;
    watches.set(id, id);
    locate(args, () => watches.set(id, apply(original, self, args)), () => watches.has(id));
    return id;
  });
  wrap(Geolocation.prototype, "clearWatch", (original, self, [id]) => {
    apply(original, self, [watches.get(id) ?? id]);
    watches.delete(id);
  });
}

// --- Other permissions

function holdNotifications() {
  if (!window.Notification) return;
  showGranted(Notification, "permission", () => "notifications");
  wrap(Notification, "requestPermission", (original, self, args) => {
    if (personHasPage()) return apply(original, self, args);
    return (async () => {
      const { verdict } = (await undecided("notifications")) ? await ask({ kind: "notifications" }) : { verdict: "real" };
      if (verdict === "real") return apply(original, self, args);
      if (verdict === "accept") granted.add("notifications");
      const state = verdict === "accept" ? "granted" : "default";
      (args[0] as NotificationPermissionCallback | undefined)?.(state);
      return state;
    })();
  });
  const notice = async () => (await undecided("notifications")) && { kind: "chooser", names: ["push"] };
  hold(interfaces.PushManager?.prototype, "subscribe", { notice, dismissed: "NotAllowedError" });
}

/** With no such device the browser does not ask. */
async function capturing([wanted]: unknown[]) {
  const { audio, video } = (wanted ?? {}) as MediaStreamConstraints;
  const kinds = (await awaited(navigator.mediaDevices.enumerateDevices())).map((device) => device.kind);
  if ((audio && !kinds.includes("audioinput")) || (video && !kinds.includes("videoinput"))) return null;
  return undecided(...(video ? ["camera"] : []), ...(audio ? ["microphone"] : []));
}

function holdDevices() {
  const dismissed = "NotAllowedError";
  hold(interfaces.MediaDevices?.prototype, "getUserMedia", { notice: capturing, dismissed });
  for (const name of ["getUserMedia", "webkitGetUserMedia"]) {
    wrap(Navigator.prototype, name, (_original, _self, [wanted, found, failed]) => {
      navigator.mediaDevices.getUserMedia(wanted as MediaStreamConstraints).then(found as Method, failed as Method);
    });
  }
  hold(Navigator.prototype, "requestMIDIAccess", { notice: () => undecided("midi"), dismissed });
  hold(window, "queryLocalFonts", { notice: () => undecided("local-fonts"), dismissed: () => [] });
  hold(window, "getScreenDetails", { notice: () => undecided("window-management"), dismissed });
  hold(interfaces.IdleDetector, "requestPermission", { notice: () => undecided("idle-detection"), dismissed: () => "denied" });
}

function holdChoosers() {
  const choosing = (name: string) => () => afterGesture({ kind: "chooser", names: [name] });
  hold(interfaces.MediaDevices?.prototype, "getDisplayMedia", { notice: choosing("screen"), dismissed: "NotAllowedError" });
  hold(interfaces.USB?.prototype, "requestDevice", { notice: choosing("device"), dismissed: "NotFoundError" });
  hold(interfaces.Bluetooth?.prototype, "requestDevice", { notice: choosing("device"), dismissed: "NotFoundError" });
  hold(interfaces.Serial?.prototype, "requestPort", { notice: choosing("device"), dismissed: "NotFoundError" });
  hold(interfaces.HID?.prototype, "requestDevice", { notice: choosing("device"), dismissed: () => [] });
  hold(Navigator.prototype, "share", { notice: choosing("share"), dismissed: "AbortError" });
  hold(interfaces.PaymentRequest?.prototype, "show", { notice: () => ({ kind: "chooser", names: ["payment"] }), dismissed: "AbortError" });
  hold(interfaces.EyeDropper?.prototype, "open", { notice: choosing("colour"), dismissed: "AbortError" });
  hold(interfaces.DocumentPictureInPicture?.prototype, "requestWindow", { notice: choosing("floating"), dismissed: "NotAllowedError" });
  hold(HTMLVideoElement.prototype, "requestPictureInPicture", { notice: choosing("floating"), dismissed: "NotAllowedError" });
}

// --- Passkeys

type CredentialOptions = CredentialRequestOptions & { identity?: { mode?: string } };

/** The browser's prompt takes every click, so it is closed when the task goes on. */
function holdPasskeys() {
  let shown: AbortController | undefined;
  onCommand(({ name }) => name === "agent" && shown?.abort(new DOMException("The prompt was dismissed.", "NotAllowedError")));
  for (const name of ["get", "create"]) {
    wrap(interfaces.CredentialsContainer?.prototype, name, (original, self, args) => {
      const options = args[0] as CredentialOptions | undefined;
      const isModal = options?.publicKey ? options.mediation !== "conditional" : options?.identity?.mode === "active";
      if (!options || !isModal || options.signal?.aborted) return apply(original, self, args);
      const real = () => {
        shown = new AbortController();
        return apply(original, self, [{ ...options, signal: AbortSignal.any([shown.signal, ...(options.signal ? [options.signal] : [])]) }]);
      };
      if (personHasPage()) return real();
      return ask({ kind: "passkey", names: [options.publicKey ? name : "account"] }, options.signal).then(({ verdict }) => {
        if (verdict === "real") return real();
        throw new DOMException("The operation either timed out or was not allowed.", "NotAllowedError");
      });
    });
  }
}

export function holdPermissions() {
  realState = showGranted(PermissionStatus.prototype, "state", (status) => status.name);
  holdLocation();
  holdNotifications();
  holdDevices();
  holdChoosers();
  holdPasskeys();
}

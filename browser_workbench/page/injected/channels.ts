// Answers that come as messages: from a worker, a WebSocket, an event stream or another end's port.
// Nothing ties an answer to its question, so a channel is judged by how it has behaved so far.

import { after, disguised } from "./wrapping.ts";
import { begin, causes, currentSource, finish, holdFor, isAwaited, isCurrent, isLoading, OLD, type Work } from "./work.ts";

// The page may replace any of these later.
const { apply, construct } = Reflect;
const { setTimeout, clearTimeout, performance, MessagePort, WebSocket, WeakRef } = window;
const { addEventListener } = EventTarget.prototype;

const ANSWER_TIMEOUT_MS = 2000;
/** For what need not be a question: opening a stream, acknowledging a message, or anything while the page loads. */
const SHORT_TIMEOUT_MS = 500;
/** For a channel that takes messages and has never answered one, as a log does. */
const SILENT_TIMEOUT_MS = 150;
/** An answer may come in parts. */
const NEXT_PART_MS = { socket: 200, other: 40 };
const FEED = { longestGapMs: 300, afterMs: 1000 };
const CONVERSATION_MS = 10000;

class Channel {
  /** Where its answers arrive. */
  private readonly inlets: WeakRef<EventTarget>[] = [];
  private readonly nextPartMs: number;
  private work = OLD;
  private timer = 0;
  private askedAt = -Infinity;
  /** Messages sent for this action, less those received. */
  private owed = 0;
  private hasAnswered = false;
  private wasSilent = false;
  private heardAt = -Infinity;
  private flowingSince = 0;
  /** It was delivering messages all the time before it was asked, so none of them proves an answer. */
  private isFeed = false;

  constructor(target: EventTarget) {
    this.nextPartMs = target instanceof WebSocket ? NEXT_PART_MS.socket : NEXT_PART_MS.other;
    this.listenOn(target);
  }

  listenOn(inlet: EventTarget) {
    channels.set(inlet, this);
    if (this.inlets.push(new WeakRef(inlet)) > 20) this.inlets.splice(1, 1);
    apply(addEventListener, inlet, ["message", () => this.heard()]);
    for (const ending of ["close", "error"]) apply(addEventListener, inlet, [ending, () => this.end()]);
  }

  ask({ opens = false } = {}) {
    const source = currentSource();
    const work = begin("messages", 1);
    if (work === OLD) return;
    const now = performance.now();
    if (!isCurrent(this.work)) {
      this.owed = 0;
      this.isFeed = now - this.heardAt < FEED.longestGapMs && now - this.flowingSince > FEED.afterMs;
    }
    this.askedAt = now;
    this.owed += +!opens;
    const isSilent = this.wasSilent && !this.hasAnswered;
    const isQuestion = !(opens || isSilent || this.isFeed || isLoading() || (source && channels.get(source) === this && !this.wasJustOpened(source)));
    this.hold(work, isQuestion ? ANSWER_TIMEOUT_MS : isSilent ? SILENT_TIMEOUT_MS : SHORT_TIMEOUT_MS, isQuestion);
    if (!isSilent) conversation = { work, at: now, unanswered: null };
  }

  /** Nothing more will come. */
  end() {
    clearTimeout(this.timer);
    finish(this.work);
  }

  private wasJustOpened(source: EventTarget) {
    return source instanceof WebSocket && this.heardAt < 0;
  }

  private hold(work: Work, ms: number, isQuestion = false) {
    this.end();
    this.work = work;
    this.attributeTo(work);
    this.timer = setTimeout(() => {
      finish(work);
      if (this.isFeed) this.attributeTo(OLD);
      if (!isQuestion) return;
      this.wasSilent = true;
      conversation = { ...conversation, work, unanswered: this };
    }, ms);
  }

  private attributeTo(work: Work) {
    for (let i = 0; i < this.inlets.length; i++) {
      const inlet = this.inlets[i].deref();
      if (inlet) causes.set(inlet, work);
    }
  }

  private heard() {
    const now = performance.now();
    if (now - this.heardAt > FEED.longestGapMs) this.flowingSince = now;
    this.heardAt = now;
    if (now - this.askedAt > CONVERSATION_MS) return this.attributeTo(OLD);
    this.hasAnswered ||= this.owed > 0;
    if (this.isFeed || !isCurrent(this.work)) return;
    this.owed -= +(this.owed > 0);
    // A stream that began with the page is a feed in the making, and its first messages are enough.
    if (isLoading() && now - this.askedAt > SHORT_TIMEOUT_MS && now - this.flowingSince > SHORT_TIMEOUT_MS) return this.attributeTo(OLD);
    this.hold(begin("messages", 0, this.work), this.owed ? SHORT_TIMEOUT_MS : this.nextPartMs);
    conversation = { work: this.work, at: now, unanswered: conversation.unanswered === this ? null : conversation.unanswered };
  }
}

const channels = new WeakMap<EventTarget, Channel>();
const channelOf = (target: EventTarget) => channels.get(target) ?? new Channel(target);
/** The latest exchange on any channel. */
let conversation: { work: Work; at: number; unanswered: Channel | null } = { work: OLD, at: 0, unanswered: null };

export function conversationSoFar() {
  const isOpen = isCurrent(conversation.work);
  return { msSinceMessage: isOpen ? performance.now() - conversation.at : null, isUnanswered: isOpen && !!conversation.unanswered };
}

/** The two ports of each MessageChannel, for as long as both are in this document. */
const twins = new WeakMap<object, MessagePort>();

/** A port that is sent along takes the answer to its twin. */
function post(channel: Channel, args: unknown[]) {
  const sent = (args[1] as StructuredSerializeOptions | undefined)?.transfer ?? args[1];
  for (const port of Array.isArray(sent) ? sent : []) {
    const twin = port instanceof MessagePort && twins.get(port);
    if (!twin) continue;
    twins.delete(twin);
    channel.listenOn(twin);
  }
  channel.ask();
}

function onConstruct<T extends object>(original: new (...args: never[]) => T, react: (made: T) => void) {
  original.prototype.constructor = disguised(original, {
    construct(target, args, newTarget) {
      const made: T = construct(target, args, newTarget);
      react(made);
      return made;
    },
  });
  Reflect.set(window, original.name, original.prototype.constructor);
}

export function trackChannels() {
  after(WebSocket.prototype, "send", (socket) => channelOf(socket).ask());
  after(WebSocket.prototype, "close", (socket) => channelOf(socket).end());
  after(EventSource.prototype, "close", (stream) => channelOf(stream).end());
  after(Worker.prototype, "postMessage", (worker, args) => post(channelOf(worker), args));
  after(Worker.prototype, "terminate", (worker) => channelOf(worker).end());
  if (window.ServiceWorker) after(ServiceWorker.prototype, "postMessage", (_self, args) => post(channelOf(navigator.serviceWorker), args));
  for (const kind of [EventSource, WebSocket, Worker]) onConstruct<EventTarget>(kind, (made) => channelOf(made).ask({ opens: true }));
  onConstruct(MessageChannel, ({ port1, port2 }) => twins.set(port1, port2).set(port2, port1));
  after(MessagePort.prototype, "postMessage", (port, args) => {
    const twin = twins.get(port);
    if (!twin) return post(channelOf(port), args);
    // React and others schedule their rendering through a MessageChannel.
    const work = holdFor(1);
    if (isAwaited(work) || !isAwaited(causes.get(twin) ?? OLD)) causes.set(twin, work);
  });
}

/** One program that is connected through the native host, such as the service. */
type ClientId = number;

/** What a task's rules forbid, as far as Chrome can tell without asking. */
interface Forbidden {
  domains: string[];
  /** A document's host must be on every one of these. */
  allowLists: string[][];
  /** Those at which this browser is debugged. */
  ports: number[];
  writes: boolean;
}

interface Task {
  id: string;
  title: string;
  activity: "working" | "resting" | "handed_over";
  forbidden: Forbidden[];
  client: ClientId;
}

/** A tab that the extension opened or was given. It works in no other. */
interface Lease {
  tabId: number;
  /** Empty for a moment, while a popup's is looked up. */
  targetId: string;
  taskId: string | null;
  /** Null until it is grouped, and for a tab that the user has pinned or grouped themselves. */
  groupId: number | null;
  /** Kept here too, for the worker that starts after this one was stopped. */
  isAttached?: boolean;
  /** The type and detail of the event that tells the client's script in the page that the user has the tab. */
  farewell?: [string, string];
}

/** What the toolbar's popup shows. */
interface Overview {
  /** Why there is no link to the workbench, if there is none. */
  fault: string | null;
  tasks: { id: string; title: string; activity: Task["activity"]; tabs: number; hasThisTab: boolean }[];
  mayGive: boolean;
}

type PopupRequest = { name: "overview" | "give" | "take back" | "stop"; tabId: number; taskId?: string };

// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Json = Record<string, any>;

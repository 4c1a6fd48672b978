// Holds the pickers for saving a file and for choosing a folder. The page gets handles that live in memory.
// What it writes through one becomes a download, so no file of the user's is changed.

import { afterGesture, hold, listen } from "./notices.ts";
import { begin, finish } from "./work.ts";

declare const CHANNEL: string;

const { Blob, DOMException, File, URL, WritableStream } = window;

type Entry = { kind: string; name: string };
type Folder = Entry & { children: Map<string, Entry> };

export function download(url: string, name: string) {
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
}

function handle<T extends Entry>(prototype: object, parts: T): T {
  const granted = async () => "granted";
  const made = { ...parts, queryPermission: granted, requestPermission: granted, isSameEntry: async (other: unknown) => other === made };
  return Object.setPrototypeOf(made, prototype);
}

function writable(initial: Blob, closed: (content: Blob) => void) {
  let [content, position] = [initial, 0];
  const resized = (size: number) => new Blob([content.slice(0, size), new Uint8Array(Math.max(0, size - content.size))]);
  function write(chunk: FileSystemWriteChunkType) {
    const isData = typeof chunk === "string" || chunk instanceof Blob || !("type" in chunk);
    const order = (isData ? { type: "write", data: chunk } : chunk) as WriteParams;
    position = order.position ?? position;
    if (order.type === "truncate") [content, position] = [resized(order.size!), Math.min(position, order.size!)];
    if (order.type !== "write") return;
    const piece = new Blob([order.data!]);
    content = new Blob([resized(position), piece, content.slice(position + piece.size)]);
    position += piece.size;
  }
  // Nothing else tells that more is coming: a pipe moves its chunks without the page's code.
  const work = begin("requests", 0);
  const stream = new WritableStream({ write, close: () => (closed(content), void finish(work)), abort: () => void finish(work) });
  function put(chunk: FileSystemWriteChunkType) {
    const writer = stream.getWriter();
    const written = writer.write(chunk);
    writer.releaseLock();
    return written;
  }
  return Object.assign(stream, {
    write: put,
    seek: (position: number) => put({ type: "seek", position }),
    truncate: (size: number) => put({ type: "truncate", size }),
  });
}

function fileHandle(file: File) {
  const { name } = file;
  function save(content: Blob) {
    file = new File([content], name, { type: file.type });
    download(URL.createObjectURL(new Blob([content], { type: "application/octet-stream" })), name);
  }
  const createWritable = async (options?: FileSystemCreateWritableOptions) => writable(options?.keepExistingData ? file : new Blob(), save);
  return handle(FileSystemFileHandle.prototype, { kind: "file", name, getFile: async () => file, createWritable });
}

function folderHandle(name: string): Folder {
  const children = new Map<string, Entry>();
  const getter = (kind: string, make: (name: string) => Entry) => async (wanted: string, options?: { create?: boolean }) => {
    if (options?.create && !children.has(wanted)) children.set(wanted, make(wanted));
    const found = children.get(wanted);
    if (found?.kind !== kind) throw new DOMException(`There is no ${kind} named ${wanted}.`, found ? "TypeMismatchError" : "NotFoundError");
    return found;
  };
  const listing = (list: () => Iterable<unknown>) => async function* () {
    yield* list();
  };
  const pathTo = (wanted: Entry, folder: Folder): string[] | null => {
    for (const child of folder.children.values()) {
      const below = child === wanted ? [] : child.kind === "directory" ? pathTo(wanted, child as Folder) : null;
      if (below) return [child.name, ...below];
    }
    return null;
  };
  const entries = listing(() => children.entries());
  const folder: Folder = handle(FileSystemDirectoryHandle.prototype, {
    ...{ kind: "directory", name, children, entries, [Symbol.asyncIterator]: entries },
    keys: listing(() => children.keys()),
    values: listing(() => children.values()),
    getFileHandle: getter("file", (name) => fileHandle(new File([], name))),
    getDirectoryHandle: getter("directory", folderHandle),
    removeEntry: async (name: string) => void children.delete(name),
    resolve: async (entry: Entry) => (entry === folder ? [] : pathTo(entry, folder)),
  });
  return folder;
}

/** Each path belongs to the file at its place. */
function filled(folder: Folder, paths: string[][], files: File[]) {
  paths.forEach((path, index) => {
    let { children } = folder;
    for (const name of path.slice(0, -1)) {
      if (!children.has(name)) children.set(name, folderHandle(name));
      ({ children } = children.get(name) as Folder);
    }
    children.set(path.at(-1)!, fileHandle(files[index]));
  });
  return folder;
}

function suggestedName([given]: unknown[]) {
  const options = given as { suggestedName?: string; types?: { accept?: Record<string, string | string[]> }[] } | undefined;
  return String(options?.suggestedName || `untitled${Object.values(options?.types?.[0]?.accept ?? {}).flat()[0] ?? ""}`);
}

export function holdPickers() {
  let files: File[] = [];
  listen(performance, `${CHANNEL}:files`, (event) => (files = [...((event as FocusEvent).relatedTarget as HTMLInputElement).files!]));
  hold(window, "showSaveFilePicker", {
    notice: (args) => afterGesture({ kind: "save_picker", title: suggestedName(args) }),
    accepted: (name, args) => fileHandle(new File([], (name as string | null) || suggestedName(args))),
    dismissed: "AbortError",
  });
  hold(window, "showDirectoryPicker", {
    notice: () => afterGesture({ kind: "folder_picker" }),
    accepted(value) {
      const { name, paths } = value as { name: string; paths: string[][] };
      return filled(folderHandle(name), paths, files);
    },
    dismissed: "AbortError",
  });
}

// @ts-check
// An origin's local storage and IndexedDB as JSON, and back. It runs in an empty page of ours.

(() => {
  const MAX_DATABASE_CHARACTERS = 5_000_000;

  /** @param {IDBRequest} request */
  const answer = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  const toBase64 = (/** @type {Uint8Array} */ bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const fromBase64 = (/** @type {string} */ text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

  /** Throws at what cannot be copied, such as a key that may not be exported. */
  function encode(value) {
    if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
    if (value === undefined) return ["undefined"];
    if (typeof value === "number" || typeof value === "bigint") return [typeof value, String(value)];
    if (value instanceof Date) return ["Date", encode(value.getTime())];
    if (value instanceof ArrayBuffer) return ["ArrayBuffer", toBase64(new Uint8Array(value))];
    if (ArrayBuffer.isView(value)) {
      return [value.constructor.name, toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))];
    }
    if (Array.isArray(value) || value instanceof Map || value instanceof Set) {
      return [value.constructor.name, Array.from(value, encode)];
    }
    if (Object.getPrototypeOf(value) === Object.prototype) return ["Object", Object.entries(value).map(encode)];
    throw new TypeError("it cannot be copied");
  }

  function decode(encoded) {
    if (!Array.isArray(encoded)) return encoded;
    const [kind, content] = encoded;
    switch (kind) {
      case "undefined":
        return undefined;
      case "number":
        return Number(content);
      case "bigint":
        return BigInt(content);
      case "Date":
        return new Date(decode(content));
      case "Array":
        return content.map(decode);
      case "Map":
        return new Map(content.map(decode));
      case "Set":
        return new Set(content.map(decode));
      case "Object":
        return Object.fromEntries(content.map(decode));
      case "ArrayBuffer":
        return fromBase64(content).buffer;
      default:
        return new globalThis[kind](fromBase64(content).buffer);
    }
  }

  /** @param {IDBObjectStore} store @param {{characters: number}} room */
  async function readStore(store, room) {
    const indexes = Array.from(store.indexNames, (name) => {
      const { keyPath, unique, multiEntry } = store.index(name);
      return { name, keyPath, unique, multiEntry };
    });
    const records = [];
    const reading = store.openCursor();
    for (let cursor; (cursor = await answer(reading)); cursor.continue()) {
      records.push(encode([cursor.key, cursor.value]));
      room.characters -= JSON.stringify(records.at(-1)).length;
      if (room.characters < 0) throw new RangeError("it is too large");
    }
    return { name: store.name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records };
  }

  async function readDatabase({ name, version }) {
    const database = await answer(indexedDB.open(name));
    const room = { characters: MAX_DATABASE_CHARACTERS };
    const stores = [];
    try {
      for (const store of database.objectStoreNames) {
        stores.push(await readStore(database.transaction(store).objectStore(store), room));
      }
      return [{ name, version, stores }];
    } catch {
      return []; // a site can rebuild a missing database, but would trust half of one
    } finally {
      database.close();
    }
  }

  async function writeDatabase({ name, version, stores }) {
    const opening = indexedDB.open(name, version);
    let isNew = false;
    opening.onupgradeneeded = () => {
      isNew = true;
      for (const { name, keyPath, autoIncrement, indexes, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        for (const [key, value] of records.map(decode)) store.put(value, keyPath === null ? key : undefined);
      }
    };
    const database = await answer(opening);
    try {
      for (const { name, keyPath, records } of isNew ? [] : stores) {
        const store = database.transaction(name, "readwrite").objectStore(name);
        await Promise.all([store.clear(), ...records.map(decode).map(([key, value]) => store.put(value, keyPath === null ? key : undefined))].map(answer));
      }
    } finally {
      database.close();
    }
  }

  return {
    /** Gives "" for an origin that has stored nothing. */
    async read() {
      if (origin === "null") return "";
      const items = Object.keys(localStorage).map((name) => [name, localStorage.getItem(name)]);
      const databases = (await Promise.all((await indexedDB.databases()).map(({ name, version }) => readDatabase({ name, version })))).flat();
      return items.length || databases.length ? JSON.stringify({ items, databases }) : "";
    },
    async write({ items, databases }) {
      for (const [name, value] of items) localStorage.setItem(name, value);
      await Promise.allSettled(databases.map(writeDatabase));
    },
  };
})();

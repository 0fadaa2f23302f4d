/** Files at the absolute paths that the user granted. `call.grantedPaths()` lists them. */

import { type Descriptor, type Flags, getDirectories } from "wasi:filesystem/preopens@0.2.0";

import { requireAnswers } from "./dialogue.ts";
import { Failed, NotFound } from "./errors.ts";

const READ_CHUNK = 1n << 20n;
const DISPOSE: symbol = Reflect.get(Symbol, "dispose") ?? Symbol.for("dispose");

export interface Entry {
  name: string;
  isFolder: boolean;
}

/** A whole file. */
export function read(path: string): Uint8Array {
  return open(path, {}, { read: true }, (file) => {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for (let ended = false; !ended; ) {
      const [chunk, atEnd] = file.read(READ_CHUNK, BigInt(size));
      chunks.push(chunk);
      size += chunk.length;
      ended = atEnd;
    }
    const bytes = new Uint8Array(size);
    chunks.reduce((offset, chunk) => (bytes.set(chunk, offset), offset + chunk.length), 0);
    return bytes;
  });
}

/** A whole file, as UTF-8. */
export function readText(path: string): string {
  return new TextDecoder().decode(read(path));
}

/** Creates or replaces a file. */
export function write(path: string, data: string | Uint8Array): void {
  requireAnswers();
  const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
  open(path, { create: true, truncate: true }, { write: true }, (file) => {
    for (let offset = 0; offset < bytes.length; ) {
      offset += Number(file.write(bytes.subarray(offset), BigInt(offset)));
    }
  });
}

/** What a folder holds, by name. */
export function list(path: string): Entry[] {
  return open(path, { directory: true }, { read: true }, (folder) =>
    closing(folder.readDirectory(), (stream) => {
      const entries: Entry[] = [];
      for (let entry; (entry = stream.readDirectoryEntry()); ) {
        entries.push({ name: entry.name, isFolder: entry.type === "directory" });
      }
      return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    }),
  );
}

/** Creates a folder inside one that exists. */
export function createFolder(path: string): void {
  requireAnswers();
  belowRoot(path, (root, relative) => root.createDirectoryAt(relative));
}

/** Deletes a file. */
export function remove(path: string): void {
  requireAnswers();
  belowRoot(path, (root, relative) => root.unlinkFileAt(relative));
}

function open<T>(path: string, how: Flags, rights: Flags, use: (file: Descriptor) => T): T {
  return belowRoot(path, (root, relative) => closing(root.openAt({ symlinkFollow: true }, relative, how, rights), use));
}

/** Cubby gives a plugin one preopened folder, `/`. */
function belowRoot<T>(path: string, use: (root: Descriptor, relative: string) => T): T {
  try {
    return closing(getDirectories()[0][0], (root) => use(root, path.replace(/^\/+/, "") || "."));
  } catch (error) {
    const { payload } = error as { payload?: string };
    if (payload === "no-entry") {
      throw new NotFound(`${path} does not exist.`);
    }
    throw payload ? new Failed(`Cannot use ${path}: ${payload.replaceAll("-", " ")}.`) : error;
  }
}

/** Handles are capped for each call, so they cannot wait for the garbage collector. */
function closing<R extends object, T>(resource: R, use: (resource: R) => T): T {
  try {
    return use(resource);
  } finally {
    (resource as Record<symbol, () => void>)[DISPOSE]();
  }
}

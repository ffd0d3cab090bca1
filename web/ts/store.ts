// The contents of data files, in IndexedDB. `src/state/vault.rs` decides what is kept.
import { createStore, delMany, get, keys, set } from "idb-keyval";

const files = createStore("squall", "files");

export async function storeFile(id: string, contents: Uint8Array): Promise<void> {
  await set(id, contents, files);
}

/** A browser that refuses the database has none. */
export async function storedFile(id: string): Promise<Uint8Array | undefined> {
  try {
    return await get<Uint8Array>(id, files);
  } catch {
    return undefined;
  }
}

export async function dropUnusedFiles(isUsed: (id: string) => boolean): Promise<void> {
  try {
    await delMany((await keys<string>(files)).filter((id) => !isUsed(id)), files);
  } catch {
    // They only take room, until the next time.
  }
}

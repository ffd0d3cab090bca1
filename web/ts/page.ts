import init, { mount } from "squall-web";
import { createCanvas } from "./canvas";
import { createChannel } from "./channel";
import { createEditor } from "./editor";
import { createListing } from "./listing";
import { createPlot } from "./plot";
import { dropUnusedFiles, storeFile, storedFile } from "./store";

const QUIET_MS = 8000;

function download(name: string, contents: Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([contents]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Those chosen, and those dropped anywhere, since a near miss would otherwise replace the page or the source with them. */
function onFiles(receive: (files: File[], parameter: string | undefined) => void): void {
  const hand = (files: FileList, { target }: Event): void => {
    if (files.length > 0) receive([...files], (target as Element).closest<HTMLElement>("[data-parameter]")?.dataset.parameter);
  };
  const intercept = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop") hand(event.dataTransfer.files, event);
  };
  addEventListener("dragover", intercept, true);
  addEventListener("drop", intercept, true);
  addEventListener("change", (event) => {
    if (!(event.target instanceof HTMLInputElement) || !event.target.files) return;
    hand(event.target.files, event);
    // So that choosing the same file again reads it again.
    event.target.value = "";
  });
}

/** Once the page has been redrawn, since the element may be new. */
function focus(id: string): void {
  queueMicrotask(() => document.getElementById(id)?.focus());
  requestAnimationFrame(() => document.activeElement === document.body && document.getElementById(id)?.focus());
}

/** On a narrow screen, where it lies below the editor. */
function bringIntoSight(selector: string): void {
  const element = document.querySelector(selector);
  if (element && element.getBoundingClientRect().top > innerHeight / 2) element.scrollIntoView();
}

// `build.mjs` defines this.
declare const LATE_FILES: string[];

/** Fetches what the first run does not need, so that the service worker has it too. */
function keepOffline(): void {
  const fetchRest = (): Promise<unknown> => Promise.allSettled(LATE_FILES.map(async (file) => (await fetch(file)).blob()));
  if (navigator.serviceWorker?.controller) setTimeout(fetchRest, QUIET_MS);
  else navigator.serviceWorker?.addEventListener("controllerchange", () => setTimeout(fetchRest, QUIET_MS));
  // The page works without one, only not offline.
  navigator.serviceWorker?.register("offline.js").catch(() => {});
}

const loading = document.getElementById("loading");
try {
  const module = await WebAssembly.compileStreaming(fetch("squall_web_bg.wasm"));
  const copy = async (text: string): Promise<void> => navigator.clipboard.writeText(text);
  // `src/bridge.rs` imports these.
  const parts = { createCanvas, createChannel: createChannel.bind(null, module), createEditor, createListing, createPlot };
  const squallBridge = { ...parts, bringIntoSight, copy, download, dropUnusedFiles, focus, onFiles, storeFile, storedFile };
  Object.assign(globalThis, { squallBridge });
  await init({ module_or_path: module });
  mount();
  loading?.remove();
  keepOffline();
} catch (error) {
  loading?.replaceChildren(`Squall could not start: ${String(error)}`);
}

import init, { mount } from "squall-web";
import { createChannel } from "./channel";
import { createEditor } from "./editor";
import { createListing } from "./listing";
import { createPlot } from "./plot";

const QUIET_MS = 8000;

function download(name: string, contents: Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([contents]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Anywhere on the page, since a near miss would otherwise replace the page or the source with the file. */
function onFileDrop(receive: (file: File, parameter: string | undefined) => void): void {
  const intercept = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    const [file] = event.dataTransfer.files;
    const row = (event.target as Element).closest<HTMLElement>("[data-parameter]");
    if (event.type === "drop" && file) receive(file, row?.dataset.parameter);
  };
  addEventListener("dragover", intercept, true);
  addEventListener("drop", intercept, true);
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
  const squallBridge = { createChannel: createChannel.bind(null, module), createEditor, createListing, createPlot, copy, download, onFileDrop };
  Object.assign(globalThis, { squallBridge });
  await init({ module_or_path: module });
  mount();
  loading?.remove();
  keepOffline();
} catch (error) {
  loading?.replaceChildren(`Squall could not start: ${String(error)}`);
}

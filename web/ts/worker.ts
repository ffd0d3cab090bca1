import init, { work } from "squall-web";
import { listen } from "./channel";

/** Ending this worker closes the connection, and the server then kills the run. */
async function callServer(token: string, body: Uint8Array<ArrayBuffer>): Promise<Uint8Array> {
  const response = await fetch("native", { method: "POST", body, headers: { authorization: `Bearer ${token}` } }).catch(() => {
    throw new Error("`squall serve` has stopped. Start it again, and open the address that it prints; your drafts stay in this browser.");
  });
  if (!response.ok) throw new Error(`\`squall serve\` gave no result: ${await response.text()}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** `build.mjs` has put it beside this script. */
async function fetchSample(name: string): Promise<Uint8Array> {
  const response = await fetch(`files.${name.replace("/", ".")}`);
  if (!response.ok) throw new Error(response.statusText);
  return new Uint8Array(await response.arrayBuffer());
}

// `src/bridge.rs` imports this.
Object.assign(globalThis, { squallBridge: { callServer, fetchSample } });

let ready: Promise<unknown> | undefined;

listen(async ({ module, request }, reply) => {
  await (ready ??= init({ module_or_path: module }));
  await work(request, reply);
});

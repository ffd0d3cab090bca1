import { readdirSync } from "node:fs";
import { expect, test } from "./page";

const KEYSTROKES = 40;

for (const example of readdirSync("../shaders/gallery").map((file) => file.replace(".rs", ""))) {
  test(example, async ({ ground, page }) => {
    await ground.open();
    await ground.example(example);
    await ground.tab("WGSL");
    await expect(ground.button("Copy")).toBeEnabled();
    await ground.editor.press("ControlOrMeta+End");
    // From the key going down until the page has taken in the compiler's answer.
    await page.evaluate(() => {
      const [times, { postMessage }] = [(globalThis.times = []), Worker.prototype];
      addEventListener("keydown", ({ timeStamp }) => (globalThis.pressed = timeStamp), true);
      Worker.prototype.postMessage = function (...args) {
        const { pressed } = globalThis;
        globalThis.pressed = undefined;
        if (pressed) this.addEventListener("message", () => times.push(performance.now() - pressed), { once: true });
        postMessage.apply(this, args);
      };
    });
    // Keys that come while the compiler is busy share one answer, so the longest example is typed more slowly.
    await page.keyboard.type(`// ${"x".repeat(KEYSTROKES)}`, { delay: example === "minimise" ? 600 : 120 });
    const times = (await page.evaluate(() => globalThis.times)).slice(-KEYSTROKES).toSorted((a, b) => a - b);
    expect(times).toHaveLength(KEYSTROKES);
    console.log(`${example}: median ${times[KEYSTROKES / 2].toFixed(1)} ms, slowest ${times.at(-1).toFixed(1)} ms`);
  });
}

import { HALVE, expect, test } from "./page";

test.beforeEach(({ ground }) => ground.open());

for (const [tab, product] of [["WGSL", /0\.5/], ["PTX", /mul\S*\.f32/], ["Wasm", /f32(x4)?\.mul/], ["IR", /mul/i]] as const) {
  test(`${tab} is highlighted, and its lines and the source's light each other`, async ({ ground, page }) => {
    await page.setViewportSize({ width: 1360, height: 10000 });
    await ground.write(HALVE);
    await ground.tab(tab);
    const [line, counterpart] = [ground.editor.locator(".cm-line", { hasText: "0.5" }), ground.panel.locator(".cm-line", { hasText: product }).first()];
    await line.hover();
    await expect(counterpart).toHaveClass(/lit/);
    await expect(ground.panel.locator(".cm-line span").first()).toBeVisible();
    await ground.editor.locator(".cm-line").first().hover();
    await expect(line).not.toHaveClass(/lit/);
    await counterpart.hover();
    await expect(line).toHaveClass(/lit/);
  });
}

test("the code is diffed, copied and downloaded", async ({ ground, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await ground.tab("WGSL");
  await ground.write(HALVE);
  await expect(ground.panel).toContainText("0.5");
  await ground.write(HALVE.replace("0.5", "0.75"));
  await page.getByLabel("Diff").check();
  await expect(page.locator(".cm-deletedChunk")).toContainText("0.5");
  await expect(page.locator(".cm-changedLine")).toContainText("0.75");
  const file = (await ground.download(ground.button("Download"))).toString();
  expect(file).toContain("@compute");
  await ground.button("Copy").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(file);
});

test("slow lines have notes", async ({ ground, page }) => {
  await ground.write(`#[kernel]
fn pick(#[input(integers(0, 9, 64))] at: &[u32], #[input(uniform(9))] from: &[f64], #[input(zeros(64))] to: &mut [f64]) {
    for i in parallel(0..to.len()) {
        let value = from[at[i] as usize];
        to[i] = value * value;
    }
}`);
  await ground.run();
  await ground.tab("WGSL");
  const notes = page.getByRole("list", { name: "Slow lines" }).getByRole("listitem");
  await expect(notes.filter({ hasText: /gather/i })).toContainText("line 4");
  await expect(notes.filter({ hasText: /bounds/i })).toContainText("line 4");
  await notes.filter({ hasText: "f64" }).getByRole("button", { name: "line 5" }).click();
  await expect(page.locator(".cm-activeLine")).toContainText("value * value");
});

test("the graph shows transfers, fusion and times", async ({ ground }) => {
  await ground.write(`#[kernel]
fn square(x: &[f32], y: &mut [f32]) { for i in parallel(0..x.len()) { y[i] = x[i] * x[i]; } }
#[kernel]
fn shift(y: &mut [f32]) { for i in parallel(0..y.len()) { y[i] += 1.0; } }
#[graph]
fn both(#[input(uniform(1024))] x: &[f32], #[input(zeros(1024))] y: &mut [f32]) { square(x, y); shift(y); }`);
  await ground.tab("Graph");
  await ground.run();
  const drawing = ground.panel.getByRole("img", { name: "Task graph: square + shift" });
  await expect(drawing).toContainText(/x↓ 4\.0 KiB[^]*\d ms, 1 launch, 2 fused/);
  expect((await ground.download(ground.button("Download"))).toString()).toContain('xmlns="http://www.w3.org/2000/svg"');
});

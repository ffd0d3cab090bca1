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

    await page.setViewportSize({ width: 1360, height: 600 });
    await ground.editor.locator(".cm-line").first().hover();
    await ground.panel.locator(".cm-scroller").evaluate((scroller) => scroller.scrollTo(0, 0));
    await ground.editor.locator(".cm-line", { hasText: "parallel" }).hover();
    await expect(ground.panel.locator(".lit").first()).toBeInViewport();
  });
}

test("the code is diffed, copied and downloaded", async ({ ground, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await ground.tab("WGSL");
  await ground.write(HALVE);
  await expect(ground.panel).toContainText("0.5");
  await ground.typeAfter("0.5", "625");
  await page.getByLabel("Diff").check();
  await expect(page.locator(".cm-changedLine")).toContainText("0.5625");
  await expect(page.locator(".cm-deletedChunk")).toContainText(/0\.5\D/);
  await ground.run();
  await ground.tab("WGSL");
  await expect(page.locator(".cm-deletedChunk")).toContainText(/0\.5\D/);
  const file = (await ground.download(ground.button("Download"))).toString();
  expect(file).toContain("@compute");
  await ground.button("Copy").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(file);

  await ground.example("dot");
  await page.getByLabel("Diff").check();
  await expect(ground.panel).toContainText("has not been edited");
  await expect(ground.panel).toContainText("@compute");
  await expect(page.locator(".cm-deletedChunk")).toHaveCount(0);
});

test("slow lines have notes, and a run tells the checks that remain from those proved away", async ({ ground, page }) => {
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

  await ground.tab("Checks");
  await expect(page.getByRole("list", { name: "Checks that remain" })).toHaveText("within bounds: checked as it runsline 4");
  await expect(page.getByRole("list", { name: "Proved away" })).toContainText(/no race on `to`: proved[^:]*line 5/);
});

test("the schedule of each loop is given with its reasons", async ({ ground }) => {
  await ground.example("matmul");
  await ground.tab("Schedule");
  await expect(ground.panel).toContainText(/chosen is vectors across .* cycles.*next best is .*GPU: tiles of .*, since /);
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

  for (const device of ["CPU", "WebGPU"]) await ground.device(device).uncheck();
  await ground.device("Reference").check();
  await ground.run();
  await expect(ground.page.getByLabel("Device", { exact: true })).toHaveValue("Reference");
  await expect(ground.panel.getByRole("img", { name: /Task graph: square/ })).toBeVisible();
});

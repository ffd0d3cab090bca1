import { type Playground, expect, test } from "./page";

const COUNT = "#[kernel]\nfn count(#[input(1)] by: i32, #[input(zeros(2))] a: &mut [i32]) { a[0] += 1; a[1] += by; }";
const cells = async (ground: Playground) => (await ground.output("a").getByRole("cell").allTextContents()).map(Number);
const frames = async (ground: Playground) => (await cells(ground))[0];

test.beforeEach(async ({ ground }) => {
  await ground.open();
  await ground.write(COUNT);
  await ground.button("Play").click();
  await expect.poll(() => frames(ground)).toBeGreaterThan(5);
});

test("Play feeds a graph its own results, takes up new values on the way, and resumes after Stop", async ({ ground }) => {
  await ground.set("by", "-1000");
  await expect.poll(async () => (await cells(ground))[1]).toBeLessThan(0);
  await ground.button("Stop").click();
  const stopped = await frames(ground);
  await ground.button("Resume").click();
  await expect.poll(() => frames(ground)).toBeGreaterThan(stopped);
  await ground.button("Stop").click();
  await expect(ground.panel.getByRole("heading", { level: 2 })).toHaveText(`Results from CPU, frame ${await frames(ground)}`);
  await expect(ground.panel).not.toContainText("have changed");
});

test("a value or a file that cannot be used is refused, and playing goes on", async ({ ground }) => {
  await ground.set("by", "0,5");
  await expect(ground.panel).toContainText(/goes on with the earlier arguments.*cannot read `0,5`/);
  await ground.set("by", "1");
  await expect(ground.panel).not.toContainText("earlier arguments");
  await ground.give("a", "broken.npy", "no array");
  await expect(ground.panel).toContainText(/goes on with the earlier arguments.*cannot read broken\.npy/);
  const refused = await frames(ground);
  await expect.poll(() => frames(ground)).toBeGreaterThan(refused);
  const [count, sum] = await cells(ground);
  expect(sum).toBe(count);
});

test("a new value for a `&mut` array is taken up, but no half of one", async ({ ground }) => {
  await ground.parameter("by").fill("");
  await ground.parameter("by").pressSequentially("1000 / 1000", { delay: 40 });
  const [typedCount, typedSum] = await cells(ground);
  expect(typedSum).toBe(typedCount);
  await ground.set("a", "[1000000, 1000000]");
  await expect.poll(() => frames(ground)).toBeGreaterThan(1_000_000);
  await expect(ground.panel).toContainText("`a` began anew");
  const [count, sum] = await cells(ground);
  expect(sum).toBe(count);
});

test("what a field shows is what plays, also after its #[input] is edited", async ({ ground }) => {
  await ground.write(COUNT.replace("input(1)", "input(-9)"));
  await expect(ground.parameter("by")).toHaveValue("-9");
  await ground.set("by", "1");
  await ground.set("by", "-9");
  await expect.poll(async () => (await cells(ground))[1]).toBeLessThan(0);
});

test("a file's columns are taken up once they are typed whole, and another entry stops the play", async ({ ground, page }) => {
  await ground.give("a", "start.csv", "low,high\n9000,1000000\n9000,1000000\n");
  await ground.set("a", "low");
  await expect(ground.output("a").getByRole("cell")).toHaveText([/^9\d{3}$/, /^9\d{3}$/]);
  await ground.parameter("a").fill("high");
  await expect(ground.panel).toContainText("have changed");
  const typed = await frames(ground);
  await expect.poll(() => frames(ground)).toBeGreaterThan(typed + 30);
  expect(await frames(ground)).toBeLessThan(1_000_000);
  await ground.parameter("a").press("Enter");
  await expect.poll(() => frames(ground)).toBeGreaterThan(1_000_000);

  await ground.write(`#[kernel] fn other(#[input(7)] by: i32) {}\n${COUNT}`);
  await page.getByLabel("Entry").selectOption("other");
  await expect(ground.panel).toContainText("Stopped.");
});

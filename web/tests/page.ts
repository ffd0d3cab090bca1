import { AxeBuilder } from "@axe-core/playwright";
import { type Locator, type Page, expect, test as base } from "@playwright/test";
import { readFile } from "node:fs/promises";

// The sum of RDKit's 365 energies.
export const RDKIT_TOTAL = 3624.5506545663;
export const HALVE = "#[kernel]\nfn halve(#[input(arange(4))] widths: &mut [f32]) {\n    for i in parallel(0..widths.len()) {\n        widths[i] *= 0.5;\n    }\n}\n";
export const TOTAL = "#[kernel]\nfn total(#[input(zeros(1))] x: &[f64]) -> f64 {\n    let mut sum = 0.0;\n    for i in parallel(0..x.len()) { sum += x[i]; }\n    sum\n}";
export const SAVED = "Saved in this browser.";
export const ENDLESS = "#[kernel]\nfn spin(#[input(zeros(1))] a: &mut [u32]) { while a[0] == 0 {} }";

export const address = () => `http://127.0.0.1:${process.env.SQUALL_PORT}/`;

export class Playground {
  constructor(readonly page: Page) {}

  /** Without the token, so with the browser's devices only. */
  async open(url = address()) {
    await this.page.goto(url);
    await expect(this.editor).toBeVisible();
  }

  get editor() {
    return this.page.getByRole("textbox", { name: "Kernel source" });
  }

  get panel() {
    return this.page.getByRole("tabpanel");
  }

  get saving() {
    return this.page.locator(".saving");
  }

  get alert() {
    return this.page.getByRole("alert");
  }

  button = (name: string) => this.page.getByRole("button", { name, exact: true });
  tab = (name: string) => this.page.getByRole("tab", { name }).click();
  device = (name: string) => this.page.getByRole("checkbox", { name: new RegExp(`^${name}`) });
  parameter = (name: string) => this.page.getByRole("textbox", { name, exact: true });
  row = (device: string) => this.page.getByRole("table", { name: "Timings" }).getByRole("row", { name: new RegExp(`^${device}`) });
  output = (name: string) => this.panel.getByRole("region", { name, exact: true });
  example = (name: string) => this.page.getByLabel("Example").selectOption(name);
  sum = async (name: string) => Number(await this.output(name).getByRole("definition").last().textContent());

  async write(source: string) {
    await this.editor.click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(source);
  }

  /** Key by key, after a text that is in the editor. */
  async typeAfter(text: string, keys: string) {
    await this.editor.click();
    await this.page.keyboard.press("ControlOrMeta+Home");
    // Only the lines near those in sight are in the page.
    await expect(this.page.locator(".editor .cm-activeLineGutter").first()).toBeInViewport();
    const source = (await this.editor.locator(".cm-line").allTextContents()).join("\n");
    expect(source).toContain(text);
    const lines = source.slice(0, source.indexOf(text) + text.length).split("\n");
    for (let line = 1; line < lines.length; line++) await this.page.keyboard.press("ArrowDown");
    for (let column = 0; column < lines.at(-1).length; column++) await this.page.keyboard.press("ArrowRight");
    await this.page.keyboard.type(keys, { delay: 30 });
  }

  /** On the editor, all at once. */
  async drop(files: Record<string, string | Buffer>) {
    const encoded = Object.entries(files).map(([name, contents]) => [name, Buffer.from(contents).toString("base64")]);
    const dataTransfer = await this.page.evaluateHandle((all) => {
      const transfer = new DataTransfer();
      for (const [name, text] of all) transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
      return transfer;
    }, encoded);
    await this.editor.dispatchEvent("drop", { dataTransfer });
  }

  give = (parameter: string, name: string, contents: string | Buffer) =>
    this.page.getByLabel(`File for ${parameter}`, { exact: true }).setInputFiles({ name, mimeType: "", buffer: Buffer.from(contents) });

  /** With the CPU alone ticked, which is the quickest. */
  async openOnCpu() {
    await this.open();
    await this.device("WebGPU").uncheck();
  }

  async set(name: string, value: string) {
    await this.parameter(name).fill(value);
    await this.parameter(name).press("Enter");
  }

  async run(button = "Run") {
    await this.button(button).click();
    await expect(this.button("Stop")).toBeDisabled();
  }

  async download(control: Locator) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), control.click()]);
    return readFile(await download.path());
  }

  async expectAccessible() {
    const { violations } = await new AxeBuilder({ page: this.page }).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))).toEqual([]);
  }
}

/** Every test also fails on an error in the console, of the page or of a worker. */
export const test = base.extend<{ ground: Playground }>({
  ground: async ({ page, context }, use) => {
    const errors: string[] = [];
    context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    context.on("weberror", (error) => errors.push(error.error().message));
    await use(new Playground(page));
    expect(errors).toEqual([]);
  },
});

export { expect };

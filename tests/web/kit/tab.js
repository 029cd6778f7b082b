// The page as a user meets it: by roles and labels.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import axe from "axe-core";
import { becomes } from "./until.js";

export class Tab {
  constructor(page, { hasTouch = false } = {}) {
    this.hasTouch = hasTouch;
    this.page = page;
    this.box = page.getByRole("textbox", { name: "Message" });
    this.log = page.getByRole("log");
    this.prompts = this.log.locator(".bubble");
    this.answers = this.log.locator(".reply > .markdown");
    this.header = page.locator("main header");
    this.sidebar = page.getByRole("navigation", { name: "Sidebar" });
    this.conversations = page.getByRole("region", { name: "Conversations" });
    this.tree = page.getByRole("tree");
    this.inspector = page.getByRole("complementary", { name: "Inspector" });
    this.dialog = page.getByRole("dialog");
    this.card = this.log.getByRole("region", { name: /^Allow / });
    this.tools = this.log.locator(".tool");
  }

  /** The fields of the address bar. */
  get address() {
    return Object.fromEntries(new URL(this.page.url()).searchParams);
  }

  button(name, within = this.page) {
    return within.getByRole("button", { name, exact: true });
  }

  node(name) {
    return this.tree.getByRole("treeitem").filter({ has: this.page.getByText(name, { exact: true }) });
  }

  /** Types a message or a command, and sends it by key. */
  async enter(text) {
    await this.box.fill(text);
    await this.box.press(this.hasTouch ? "Control+Enter" : "Enter");
  }

  /** Sends a message, and waits for its reply to end. */
  async ask(text) {
    await this.enter(text);
    await this.sees(text, this.prompts.last());
    await this.isIdle();
  }

  isIdle() {
    return this.button("Send").waitFor();
  }

  sees(text, within = this.page) {
    return within.getByText(text).first().waitFor();
  }

  /** Waits until the elements hold exactly these texts. */
  reads(locator, texts) {
    return becomes(() => locator.allTextContents(), texts);
  }

  /** Waits until the tool rows say this, such as "shop.orders refund: done". */
  showsTools(rows) {
    const read = () =>
      this.tools
        .locator("> summary")
        .evaluateAll((all) =>
          all.map((row) => `${row.querySelector("code").textContent}: ${row.lastElementChild.textContent}`),
        );
    return becomes(read, rows);
  }

  /** Opens a tool's row, and gives it. */
  async openTool(index) {
    await this.tools.nth(index).locator("summary").first().click();
    return this.tools.nth(index);
  }

  /** Opens an op in the inspector, and gives its form. */
  async openOp(name) {
    await this.page.getByRole("tab", { name: "Ops" }).click();
    await this.inspector.locator("summary").getByText(name, { exact: true }).click();
    return this.inspector.getByRole("form", { name });
  }

  isAimedAt(mount) {
    return this.reads(this.header.getByRole("heading"), [mount]);
  }

  async choose(menu, item) {
    await this.button(menu).click();
    await this.page.getByRole("menuitem", { name: item }).click();
  }

  async download(action) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
  }

  async upload(action, files) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), action()]);
    await chooser.setFiles(files);
  }

  /** Asserts that axe-core finds nothing serious or critical. */
  async isAccessible() {
    if (!(await this.page.evaluate("'axe' in window"))) await this.page.evaluate(axe.source);
    const { violations } = await this.page.evaluate(
      "axe.run({ resultTypes: ['violations'], preload: false })",
    );
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const described = serious.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    assert.deepEqual(described, []);
  }
}

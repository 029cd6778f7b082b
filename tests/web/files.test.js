import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const file = (name, mimeType, content) => ({ name, mimeType, buffer: Buffer.from(content) });

/** Pastes or drops one file on the message box. */
function transfer(tab, how, { name, mimeType, buffer }) {
  return tab.box.evaluate(
    (box, [how, name, type, bytes]) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], name, { type }));
      const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      box.dispatchEvent(how === "paste" ? new ClipboardEvent(how, options) : new DragEvent(how, options));
    },
    [how, name, mimeType, [...buffer]],
  );
}

scenario("text files and images are attached by button, paste and drop", {}, async (world) => {
  const tab = await world.open();
  await tab.upload(
    () => tab.button("Attach files").click(),
    [
      file("notes.txt", "text/plain", "picked text"),
      file("log.txt", "text/plain", Buffer.from("\ufeffwide text", "utf16le")),
      file("program.bin", "application/octet-stream", [0, 159, 146]),
      file("mistake.txt", "text/plain", "unwanted"),
    ],
  );
  await tab.sees("program.bin is neither Unicode text nor");
  await tab.button("Remove mistake.txt").click();
  await transfer(tab, "paste", file("dot.png", "image/png", Buffer.from(PNG, "base64")));
  await tab.button("Remove dot.png").waitFor();
  await transfer(tab, "drop", file("main.rs", "", "dropped text"));
  await tab.button("Remove main.rs").waitFor();
  await tab.button("Send").click();
  await tab.sees("Answer 1");

  const sent = JSON.stringify(world.provider.requests[0].messages.at(-1));
  for (const part of ["picked text", "wide text", "dropped text", `data:image/png;base64,${PNG}`])
    assert.ok(sent.includes(part), part);
  assert.doesNotMatch(sent, /unwanted/);

  await tab.page.reload();
  await becomes(() => tab.log.getByAltText("dot.png").evaluate((image) => image.naturalWidth), 1);
  await tab.button("notes.txt").click();
  await tab.sees("picked text", tab.dialog);
});

scenario(
  "a draft's attachments survive a reload, until they are sent or their session is deleted",
  {},
  async (world) => {
    const tab = await world.open();
    const attached = tab.page.locator(".composer .thumbnail");
    const saved = () =>
      tab.page.evaluate(async () => {
        const { get } = await import("./vendor/idb-keyval.js");
        const session = new URLSearchParams(location.search).get("session");
        const keys = ["new:system.agents", session].map((key) => `mountbus:/:draft:${key}`);
        return (await Promise.all(keys.map((key) => get(key))))
          .flatMap((list) => list ?? [])
          .map(({ name }) => name);
      });
    // Larger than all of localStorage.
    const large = file("large.txt", "text/plain", "words ".repeat(1 << 20));
    await tab.upload(
      () => tab.button("Attach files").click(),
      [large, file("unwanted.txt", "text/plain", "no")],
    );
    await tab.button("Remove unwanted.txt").click();
    await becomes(saved, ["large.txt"]);
    await tab.page.reload();
    await tab.reads(attached, ["large.txt"]);

    await tab.ask("Read it");
    assert.ok(JSON.stringify(world.provider.requests[0]).includes(large.buffer.toString()));
    await becomes(saved, []);
    await tab.reads(attached, []);

    const { session } = tab.address;
    await transfer(tab, "drop", file("secret.txt", "text/plain", "private"));
    await tab.box.fill("Private words");
    await becomes(saved, ["secret.txt"]);
    await tab.choose("Conversation actions", "Delete");
    await tab.button("Delete", tab.dialog).click();
    await tab.sees("How can I help?");
    await tab.page.evaluate((session) => history.replaceState(null, "", `?session=${session}`), session);
    await becomes(saved, []);
    assert.doesNotMatch(await tab.page.evaluate(() => JSON.stringify(localStorage)), /Private/);
  },
);

scenario("attachments that are too large together are refused, and stay in the draft", {}, async (world) => {
  const tab = await world.open();
  await tab.box.evaluate((box) => {
    const dataTransfer = new DataTransfer();
    for (const name of ["a.txt", "b.txt"]) dataTransfer.items.add(new File(["x".repeat(9 << 20)], name));
    box.dispatchEvent(new DragEvent("drop", { bubbles: true, dataTransfer }));
  });
  await tab.button("Remove b.txt").waitFor();
  await tab.enter("Read these");
  await tab.sees("larger than 16 MiB");
  await becomes(() => tab.box.inputValue(), "Read these");
  await tab.button("Remove a.txt").waitFor();
});

scenario(
  "an export is the server's own, by command or button, and each format can be switched off",
  {},
  async (world) => {
    const tab = await world.open();
    await tab.enter("/export md");
    await tab.sees("This conversation has not started yet");
    await tab.ask("Tea time");
    const { session: sessionId } = tab.address;
    await becomes(() => world.server.sessions("unread"), { targets: {} });

    for (const format of ["md", "json", "html"]) {
      const { content } = await world.server.sessions("export", { sessionId, format });
      assert.match(content, /Answer 1/);
      const downloaded = await tab.download(() => tab.enter(`/export ${format}`));
      assert.deepEqual(downloaded, { name: `tea-time.${format}`, text: content });
    }

    await tab.enter("/settings");
    await tab.page.getByRole("switch", { name: "HTML" }).click();
    await tab.page.getByRole("switch", { name: "HTML", checked: false }).waitFor();
    await tab.button("Back to the chat").click();
    await tab.button("Export").click();
    await tab.reads(tab.dialog.locator("strong"), ["Markdown", "JSON"]);
    const { name } = await tab.download(() => tab.dialog.getByText("Markdown").click());
    assert.equal(name, "tea-time.md");
    await tab.dialog.waitFor({ state: "hidden" });
    await tab.enter("/export html");
    await tab.sees("export.html", tab.page.getByRole("alert"));
  },
);

scenario("exported JSON imports again, unchanged", { host: "shop" }, async (world) => {
  const tab = await world.open({ mount: "shop.stock" });
  await tab.ask("Keep this 中🙂");
  await becomes(() => world.server.sessions("unread"), { targets: {} });
  const exported = await tab.download(() => tab.enter("/export json"));
  await tab.enter("/delete");
  await tab.button("Delete", tab.dialog).click();
  await tab.sees("None yet", tab.conversations);

  const importing = (text) =>
    tab.upload(() => tab.button("Import a conversation").click(), file("a.json", "application/json", text));
  await importing("{}");
  await tab.page.getByRole("alert").waitFor();
  await importing(exported.text);
  await tab.reads(tab.prompts, ["Keep this 中🙂"]);
  assert.deepEqual(await tab.download(() => tab.enter("/export json")), exported);
});

scenario("without transcripts, no draft is saved", { config: "chat.transcripts = false" }, async (world) => {
  const tab = await world.open();
  await tab.box.fill("marmalade");
  assert.doesNotMatch(await tab.page.evaluate(() => JSON.stringify(localStorage)), /marmalade/);
  await tab.box.press("Enter");
  await becomes(() => world.provider.requests.length, 1);
  await tab.sees("marmalade");
});

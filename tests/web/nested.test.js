import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { Tab } from "./kit/tab.js";

scenario("a host's visitor follows a deep link to an on-demand mount", { host: "portal" }, async (world) => {
  world.expectedErrors.push(/status of 401/);
  const url = (await world.server.call("portal", "$snapshot")).snapshotTree.state;
  const tab = new Tab(await world.context.newPage());
  await tab.page.goto(`${url}?mount=parcels.17`);
  await tab.sees("Sign in to the site");

  await world.context.addCookies([{ name: "visitor", value: "first", url: new URL(url).origin }]);
  await tab.page.reload();
  await tab.sees("parcel 17 for Mill Lane");
  world.provider.calls(["recall", {}]);
  await tab.enter("Recall it");
  await tab.button("Allow once").click();
  await tab.showsTools(["parcels.17 recall: done"]);
  assert.equal(tab.page.url(), `${url}/?mount=parcels.17&session=${tab.address.session}`);
  await tab.page.reload();
  await tab.reads(tab.prompts, ["Recall it"]);
  const answered = tab.page.waitForResponse(/\/browser$/);
  await tab.enter("/settings");
  assert.deepEqual(await (await answered).json(), { canSignOut: false });
  await tab.sees("This browser");
  assert.equal(await tab.button("Sign out").count(), 0);
  await tab.page.goto(`${url}/?mount=parcels.none`);
  await tab.sees(/no such parcel|Nothing is mounted/);
});

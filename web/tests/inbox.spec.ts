import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";
import { button, dialog, expect, message, notifications, test } from "./harness";
import { looker } from "./harness/looks";

const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };
const banner = (page: Page) => page.locator(".mention-banner");
const item = (page: Page, kind: string) => page.locator(`.inbox-item[data-kind=${kind}]`);

test.beforeEach(({ team }) => team.asAna("PATCH /rooms/launch", { speaker_strategy: "listen_only" }));

test("a vote, a tool call, a failure, a task and a mention are dealt with in the inbox", async ({ team, model }) => {
  await team.addCareful();
  const { page } = await team.ben();
  await page.getByRole("link", { name: "Inbox" }).click();
  await expect(page.getByText("Nothing waits for you")).toBeVisible();
  model.answer = (call) => {
    if (call.agent === "Critic" && model.calls.filter(({ agent }) => agent === "Critic").length === 1)
      call.fail(400, "refused");
    else if (call.question.endsWith("the date")) call.useTool("update_notes", { text: "Monday" });
    else call.end("Fine.");
  };
  await team.asBen("POST /rooms/launch/messages", { content: "@Critic is it ready?" });
  await team.asAna("POST /rooms/launch/messages", { content: "@Careful remember the date" });
  await team.asAna("POST /rooms/launch/tasks", { title: "Book the hall", assignee: "Ben" });
  const mention = await team.asAna("POST /rooms/launch/messages", { content: "@Ben <b>lunch</b> at 12?" });
  const run = await team.asAna("POST /rooms/launch/runs", { task: "When do we ship?", voters: ["Ana", "Ben"] });
  await team.asAna(`POST /rooms/launch/runs/${run.id}/acts`, { kind: "propose", text: "On Monday." });
  await expect(page.getByRole("link", { name: "Inbox" })).toHaveAccessibleName("Inbox 5 waiting");
  await expect(page).toHaveTitle("(5) Inbox · Pergola");
  await expect(item(page, "mention")).toContainText("<b>lunch</b>");
  await expect(item(page, "vote")).toContainText("On Monday.");
  await expect(button(page, "Approve")).toBeEnabled();
  const look = looker("inbox");
  await look(page, "wide");
  await page.setViewportSize(PHONE.viewport);
  await page.emulateMedia({ colorScheme: "dark" });
  await look(page, "narrow");

  for (const name of ["Approve", "Allow", "Retry", "Mark as done"]) {
    await button(page, name).click();
    // A press is ignored while the list moves.
    await expect(button(page, name)).toHaveCount(0);
  }
  await button(page, "Reply").click();
  await page.getByRole("textbox", { name: "Reply" }).fill("Yes");
  await button(page, "Send").click();
  await expect(page.getByText("Nothing waits for you")).toBeVisible();
  const thread = await team.asAna(`GET /rooms/launch/messages?thread_root_id=${mention.id}`);
  expect(thread.at(-1).content).toBe("Yes");
  expect((await team.asAna(`GET /rooms/launch/runs/${run.id}`)).members[1].approves).toBe(true);
});

test("a mention clears only once it has been in sight, and for every browser", async ({ team }) => {
  const post = (content: string, thread_root_id?: string) =>
    team.asAna("POST /rooms/launch/messages", { content, thread_root_id });
  const root = await post("@Ben above the view");
  for (let n = 0; n < 10; n++) await post(`filler ${n}\n\na\n\nb\n\nc`);
  await post("@Ben first in the thread", root.id);
  for (let n = 0; n < 60; n++) await post(`reply ${n}`, root.id);
  const { page } = await team.ben(PHONE);
  const { page: other } = await team.ben();
  await other.getByRole("link", { name: "Inbox" }).click();
  const kinds = async () => (await team.asBen("GET /inbox")).map(({ kind }: { kind: string }) => kind);
  await expect(other.getByRole("link", { name: "launch" })).toHaveAccessibleName("launch 3 waiting");
  await expect(item(other, "reply")).toContainText("60 new replies in a thread");
  for (const box of await page.locator("main .bar button").all()) {
    const { width = 0, height = 0 } = (await box.boundingBox()) ?? {};
    expect(Math.min(width, height)).toBeGreaterThanOrEqual(44);
  }
  await expect(banner(page)).toContainText("Ana mentioned you. View · 2 more waiting");
  await looker("inbox-phone")(page, "room");
  await banner(page).getByRole("link", { name: "View" }).click();
  await expect(banner(page)).toContainText("Ana mentioned you in a thread.");
  await banner(page).getByRole("link", { name: "View" }).click();
  await expect.poll(kinds).toEqual(["reply"]);

  await post("@Ben behind the thread");
  await expect(banner(page)).toContainText("1 more waiting");
  await button(page, "Jump to latest").last().click();
  await expect.poll(kinds).toEqual(["mention"]);
  await button(page, "Close thread").click();
  await banner(page).getByRole("link", { name: "View" }).click();
  await expect(other.getByText("Nothing waits for you")).toBeVisible();
});

test("a muted room shows no count, and a followed thread's replies come to the inbox", async ({ team }) => {
  const root = await team.asAna("POST /rooms/launch/messages", { content: "a topic" });
  const reply = (content: string) => team.asAna("POST /rooms/launch/messages", { content, thread_root_id: root.id });
  const first = await reply("before following");
  await reply("another");
  const { page } = await team.ben();
  await team.asAna(`DELETE /rooms/launch/messages/${first.id}`);
  await message(page, "a topic").getByRole("link", { name: "1 reply" }).click();
  await button(page, "Follow this thread").click();
  await expect(button(page, "Follow this thread")).toHaveAttribute("aria-pressed", "true");
  await page.getByRole("link", { name: "Inbox" }).click();
  await reply("after following");
  await item(page, "reply").getByRole("link").click();
  await expect(page.getByRole("link", { name: "Inbox" })).toHaveAccessibleName("Inbox");
  await button(page, "Mute this room").click();
  await page.getByRole("link", { name: "Inbox" }).click();
  await reply("while muted");
  await team.asAna("POST /rooms/launch/messages", { content: "@Ben still" });
  await expect(page.getByRole("link", { name: "launch" })).toHaveAccessibleName("launch Muted 1 mention");
});

test("each of many mentions is notified, and all are taken back once they are seen", async ({ team }) => {
  await team.asAna("POST /rooms", { name: "ops" });
  await team.asAna("POST /rooms/ops/participants", { name: "Ben" });
  const { page } = await team.ben({ permissions: ["notifications"] });
  const link = page.getByRole("link", { name: "ops" });
  await expect(link).toBeVisible();
  const texts = Array.from({ length: 30 }, (_, n) => `@Ben ${n + 10}`);
  const seen = [];
  for (const content of texts) seen.push((await team.asAna("POST /rooms/ops/messages", { content })).seq);
  await expect(link).toHaveAccessibleName(/30 mentions/);
  await expect.poll(async () => (await notifications(page)).sort()).toEqual(texts.map((text) => `Ana · ops: ${text}`));
  await team.asBen("PUT /rooms/ops/read", { seq: 0, seen });
  await expect.poll(() => notifications(page)).toEqual([]);
});

test("the app can be installed, subscribes to pushes, and shows one with no tab open", async ({
  team,
  server,
  launch,
}) => {
  const service = createServer((_, response) => response.writeHead(201).end());
  await once(service.listen(0, "127.0.0.1"), "listening");
  await server.kill();
  await launch(["--allow-private-addresses"]);
  const { page } = await team.ben();
  const context = page.context();
  const endpoint = `http://127.0.0.1:${(service.address() as AddressInfo).port}/ben`;
  await page.evaluate(async (endpoint) => {
    const { publicKey } = await crypto.subtle.generateKey({ name: "ECDH", namedCurve: "P-256" }, true, ["deriveBits"]);
    const raw = String.fromCharCode(...new Uint8Array(await crypto.subtle.exportKey("raw", publicKey)));
    const keys = { p256dh: btoa(raw).replaceAll("+", "-").replaceAll("/", "_"), auth: "A".repeat(22) };
    Object.assign(PushManager.prototype, { subscribe: async () => ({ toJSON: () => ({ endpoint, keys }) }) });
    Object.assign(Notification, { requestPermission: async () => "granted" });
  }, endpoint);
  const tools = await context.newCDPSession(page);
  const { installabilityErrors } = await tools.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
  await context.grantPermissions(["notifications"]);
  await button(page, "Settings").click();
  await dialog(page).getByRole("button", { name: "Turn on" }).click();
  await expect(page.getByText("On, also with no tab open")).toBeVisible();

  const registered = new Promise<string>((found) =>
    tools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations }) => registrations[0] && found(registrations[0].registrationId),
    ),
  );
  await tools.send("ServiceWorker.enable");
  const registrationId = await registered;
  await page.goto(`${server.url}/manifest.json`);
  await team.asAna("POST /rooms/launch/messages", { content: "@Ben are you there?" });
  const [request] = await once(service, "request");
  service.close();
  expect(request.headers["content-encoding"]).toBe("aes128gcm");
  const [pushed] = await team.asBen("GET /inbox");
  await tools.send("ServiceWorker.deliverPushMessage", {
    origin: server.url,
    registrationId,
    data: JSON.stringify(pushed),
  });
  await expect.poll(() => notifications(page)).toEqual(["Ana · launch: @Ben are you there?"]);
});

// Every test gets a server of its own. Every page is also held to the rules that no test should have to repeat: no
// script error, nothing from another host, no secret in a URL, and only documented routes.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BrowserContext, type BrowserContextOptions, test as base, expect, type Page } from "@playwright/test";
import { Model } from "./model";
import { Server } from "./server";

export { expect };

export const PASSWORD = "correct horse";

const documented: Record<string, object> = JSON.parse(
  readFileSync(new URL("../../../docs/openapi.json", import.meta.url), "utf8"),
).paths;

function isDocumented(method: string, path: string) {
  const fits = (route: string) => new RegExp(`^/api/v1${route.replace(/\{\w+\}/g, "[^/]+")}$`).test(path);
  return Object.entries(documented).some(([route, methods]) => fits(route) && method.toLowerCase() in methods);
}

export interface Person {
  page: Page;
  call(route: string, body?: object): ReturnType<Server["call"]>;
  /** Writes a message in the room that is open. */
  say(text: string): Promise<void>;
}

interface Fixtures {
  server: Server;
  /** The provider that the environment sets up, and a local one that offers nothing until a test says so. */
  model: Model;
  local: Model;
  launch(flags?: string[], withProvider?: boolean): Promise<void>;
  visit(options?: BrowserContextOptions): Promise<Page>;
  /** Ana, the owner, and Ben, a member, in `launch` with Planner, Critic and Coder. A page opens on first use. */
  team: Record<"ana" | "ben", (options?: BrowserContextOptions) => Promise<Person>> &
    Record<"asAna" | "asBen", Person["call"]> & {
      /** Adds Careful, whose notes tool is risky. It restarts the server. */
      addCareful(): Promise<void>;
    };
}

// Playwright reads a fixture's needs from its first parameter, which therefore has to be a pattern.
async function withModel({ browserName: _ }: { browserName: string }, use: (model: Model) => Promise<void>) {
  const model = await new Model().start();
  await use(model);
  model.stop();
}

export const test = base.extend<Fixtures>({
  server: async ({ browserName: _ }, use) => {
    const server = new Server();
    await use(server);
    await server.stop();
    expect(server.log).not.toMatch(/eyJ|agt_|pgk_|whsec_|sk-test|correct horse|panicked/);
  },
  model: withModel,
  local: withModel,

  launch: async ({ server, model, local }, use) => {
    local.models = [];
    const locals = { PERGOLA_OLLAMA_URL: local.url, PERGOLA_LLAMA_URL: local.url };
    const provider = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "sk-test" };
    await use((flags = [], withProvider = true) =>
      server.start(flags, withProvider ? { ...locals, ...provider } : locals),
    );
  },

  visit: async ({ browser, server }, use) => {
    const contexts: BrowserContext[] = [];
    const faults: string[] = [];
    await use(async (options) => {
      const context = await browser.newContext(options);
      contexts.push(context);
      // Chromium would ask its maker's push service.
      await context.addInitScript(`if (window.PushManager) PushManager.prototype.subscribe = () => Promise.reject()`);
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
      page.on(
        "console",
        (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
      );
      const check = (url: string, method?: string) => {
        const { host, pathname, search, protocol } = new URL(url);
        if (protocol !== "blob:" && !server.url.endsWith(host)) faults.push(`another host: ${url}`);
        if (/eyJ|agt_|own_|pgk_/.test(pathname + search)) faults.push(`a token in a URL: ${url}`);
        if (method && pathname.startsWith("/api/") && !isDocumented(method, pathname))
          faults.push(`undocumented: ${method} ${url}`);
      };
      page.on("request", (request) => check(request.url(), request.method()));
      page.on("websocket", (socket) => check(socket.url()));
      return page;
    });
    for (const context of contexts) await context.close();
    expect(faults).toEqual([]);
  },

  team: async ({ server, launch, visit }, use) => {
    await launch();
    const register = async (display_name: string, link: string): Promise<string> => {
      const form = {
        email: `${display_name.toLowerCase()}@example.com`,
        password: PASSWORD,
        display_name,
        code: link.split("=")[1],
      };
      return (await server.call("", "POST /auth/register", form)).token;
    };
    const ana = await register("Ana", server.link);
    const room = await server.call(ana, "POST /rooms", { name: "launch" });
    const ben = await register("Ben", (await server.call(ana, "POST /invites", { rooms: [room.id] })).url);
    for (const name of ["Planner", "Critic", "Coder"]) {
      await server.call(ana, "POST /agents", {
        name,
        rooms: [room.id],
        hosting: { provider: "openai", running: true },
      });
    }
    const as = (token: string) => (route: string, body?: object) => server.call(token, route, body);
    const open = (token: string) => async (options?: BrowserContextOptions) => {
      const localStorage = [{ name: "pergola.token", value: JSON.stringify(token) }];
      const page = await visit({
        storageState: { cookies: [], origins: [{ origin: server.url, localStorage }] },
        ...options,
      });
      await page.goto(`${server.url}/#room=${room.id}`);
      await expect(composer(page)).toBeVisible();
      const say = async (text: string) => {
        await composer(page).fill(text);
        await composer(page).press("Enter");
      };
      return { page, call: as(token), say };
    };
    const addCareful = async () => {
      writeFileSync(join(server.home, "careful.yaml"), "{name: careful, engine: openai, risky: [update_notes]}");
      writeFileSync(join(server.home, ".env"), "PERGOLA_HOST_PROFILES=careful.yaml");
      await server.crashAndRestart();
      await server.call(ana, "POST /agents", {
        name: "Careful",
        rooms: [room.id],
        hosting: { provider: "careful", running: true },
      });
    };
    await use({ addCareful, ana: open(ana), ben: open(ben), asAna: as(ana), asBen: as(ben) });
  },
});

/** It is not found while a dialog covers it, so that using it waits for the dialog to close. */
export const composer = (page: Page) => page.locator("body:not(:has(dialog[open])) main .composer textarea");
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
/** The one on top. */
export const dialog = (page: Page) => page.getByRole("dialog").last();

/** Presses a button that asks first, and says yes. */
export async function confirmed(page: Page, name: string) {
  await button(page, name).click();
  await dialog(page).locator("button.danger").click();
}

/** Another tab of the same browser, at the same place. */
export async function newTab(page: Page) {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await expect(composer(tab)).toBeVisible();
  return tab;
}

/** A stored message, in the room or with `aside` in the open thread. */
export const message = (page: Page, text: string, pane = "main") =>
  page.locator(`${pane} article[data-seq]`, { hasText: text });

export async function act(page: Page, text: string, action: string, pane = "main") {
  const row = message(page, text, pane).first();
  await row.hover();
  await row.getByRole("button", { name: action, exact: true }).click();
}

/** Adds a file to the draft, and waits for its upload. */
export async function attach(page: Page, name: string, content: string | Buffer, pane = "main") {
  const file = { name, mimeType: "application/octet-stream", buffer: Buffer.from(content) };
  await page.locator(`${pane} input[type=file]`).setInputFiles(file);
  await expect(page.locator(`${pane} .chips .name`, { hasText: name })).toBeVisible();
}

/** Those that the service worker is showing. They are listed under its lock, for the reason that it gives. */
export const notifications = (page: Page) =>
  page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    const shown = await navigator.locks.request("notifications", () => registration.getNotifications());
    return shown.map(({ title, body }) => `${title}: ${body}`);
  });

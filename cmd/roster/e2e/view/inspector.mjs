// The real MCP Inspector, in the real Chromium, as the host of Roster's view.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createServer } from "node:net";

const { chromium } = createRequire(import.meta.url)(process.env.PLAYWRIGHT);
const PATIENCE_MS = 60_000;

export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** Runs in every frame. It keeps what the view sends, and on request drops structuredContent as some hosts do. */
function watchMessages() {
  window.sent = [];
  window.addEventListener(
    "message",
    ({ data }) => {
      if (data?.method) window.sent.push(data);
      if (data?.method === "ui/notifications/tool-result" && window.dropsStructure) delete data.params.structuredContent;
    },
    true,
  );
}

/**
 * Starts Inspector on `roster serve` with flags, and connects.
 * @param {string} folder
 * @param {string[]} flags
 */
export async function inspect(folder, flags, { dropsStructure = false } = {}) {
  const ports = { CLIENT_PORT: String(await freePort()), MCP_SANDBOX_PORT: "0", MCP_APP_ORIGIN_PORT: "0" };
  const inspector = spawn(process.env.INSPECTOR, ["--web", "--", process.env.ROSTER, "serve", ...flags], {
    cwd: folder,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
    env: { ...process.env, ...ports, HOST: "127.0.0.1", MCP_AUTO_OPEN_ENABLED: "false", MCP_INSPECTOR_SECRET_STORE: "memory" },
  });
  const stop = () => inspector.exitCode === null && inspector.signalCode === null && process.kill(-inspector.pid);
  process.once("exit", stop);
  const address = await new Promise((found, failed) => {
    inspector.stdout.on("data", (text) => /http:\S+TOKEN\S+/.test(text) && found(/http:\S+TOKEN\S+/.exec(text)[0]));
    inspector.once("exit", () => failed(new Error("Inspector ended")));
  });
  const page = await browser.newPage({ viewport: { width: 1400, height: 1300 } });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.addInitScript(watchMessages);
  await page.addInitScript(`window.dropsStructure = ${dropsStructure}`);
  await page.goto(address);
  await page.getByRole("switch").click({ force: true });
  await page.getByText("Apps", { exact: true }).click();
  await page.getByRole("button", { name: "Close monitoring sidebar" }).click(); // drawing each poll there is slow
  return {
    /** Calls a tool from the Apps tab, and returns the frame of its view. */
    open: (title, args) => openApp(page, title, args),
    close: () => page.close().finally(stop),
  };
}

async function openApp(page, title, { access, ...texts }) {
  const close = page.getByRole("button", { name: "Close", exact: true });
  if (await close.count()) await close.click();
  await page.getByRole("button", { name: new RegExp(`^${title} `) }).click();
  for (const [name, value] of Object.entries(texts)) await page.getByRole("textbox", { name, exact: true }).fill(value);
  if (access) {
    await page.getByRole("textbox", { name: "access" }).click();
    await page.getByRole("option", { name: access }).click();
  }
  await page.getByTestId("open-app").click();
  const main = await page.frameLocator("iframe").frameLocator("iframe").locator("main").elementHandle();
  return main.ownerFrame();
}

/** Returns the parameters of what a view has sent to its host under a method. */
export async function sentBy(view, method) {
  const sent = await view.parentFrame().evaluate(() => window.sent);
  return sent.filter((message) => message.method === method).map((message) => message.params);
}

/** Saves the view as it stands, if screenshots were asked for. */
export async function screenshot(view, state) {
  if (!process.env.SCREENSHOTS) return;
  const still = await browser.newPage({ deviceScaleFactor: 1 });
  const html = await view.evaluate(() => {
    for (const box of document.querySelectorAll("input")) box.toggleAttribute("checked", box.checked);
    return `<!doctype html>${document.querySelector("style").outerHTML}${document.querySelector("main").outerHTML}`;
  });
  await still.setContent(html);
  for (const colorScheme of ["light", "dark"]) {
    for (const width of [400, 900]) {
      await still.emulateMedia({ colorScheme });
      await still.setViewportSize({ width, height: 40 });
      await still.screenshot({ path: `${process.env.SCREENSHOTS}/${state}-${colorScheme}-${width}.png`, fullPage: true });
    }
  }
  await still.close();
  await view.page().screenshot({ path: `${process.env.SCREENSHOTS}/inspector-${state}.png` });
}

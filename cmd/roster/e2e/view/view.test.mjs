import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { after, before, beforeEach, describe, test } from "node:test";
import { browser, inspect, screenshot, sentBy } from "./inspector.mjs";
import { model, modelServer } from "./model.mjs";

const shop = resolve("shop");
const state = resolve("state");
const MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
const MARKUP_NAME = "<img src=x onerror=window.ran=1>.txt";
const PRICE = `def total(items, percent):
    """Returns the price after a discount."""
    subtotal = sum(item.price for item in items)
    return subtotal - percent
`;
const FIX = { path: "price.py", old_text: "subtotal - percent", new_text: "subtotal * (100 - percent) // 100" };

const read = (name) => readFileSync(join(shop, name), "utf8");
const git = (...args) => execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: shop });
const see = (view, text) => view.getByText(text).filter({ visible: true }).first().waitFor();
const press = (view, name) => view.getByRole("button", { name }).press("Enter");
const tick = (view, name) => view.getByRole("checkbox", { name: `Choose ${name}` }).press("Space");

function write(name, text) {
  mkdirSync(dirname(join(shop, name)), { recursive: true });
  writeFileSync(join(shop, name), text);
}

/** Makes the model call tools, and then answer. */
function script(calls, ...answer) {
  model.script = ({ number }) => (number === 0 ? calls : answer);
}

async function assertNothingRan(view) {
  assert.equal(await view.evaluate(() => window.ran ?? document.querySelector("main img, main script")), null);
}

write(".gitignore", "*.log\n");
write("price.py", PRICE);
write("notes.txt", "Prices are whole cents.\n");
git("init", "-q", "-b", "main");
git("add", ".");
git("commit", "-m", "Sell things");
beforeEach(() => {
  git("reset", "--hard");
  git("clean", "-fdx");
});
after(async () => {
  modelServer.close().closeAllConnections();
  await browser.close();
});

const flags = ["--state-dir", state, "--runner", "openai", "--base-url", model.url, "--model", "scripted"];

describe("with --allow-edit", () => {
  let host;
  const run = (task, more) => host.open("Run an agent", { id: "debugger", task, ...more });
  before(async () => {
    host = await inspect(shop, [...flags, "--allow-edit"]);
  });
  after(() => host.close());

  test("one of two files is applied and undone, and a conflict is shown at its file", async () => {
    script(
      [
        ["edit_file", FIX],
        ["write_file", { path: MARKUP_NAME, content: `${MARKUP}\n` }],
      ],
      `Fixed. ${MARKUP}`,
    );
    const view = await run("Fix the discount", { access: "propose" });
    for (const text of [`Fixed. ${MARKUP}`, MARKUP_NAME, FIX.new_text]) await see(view, text);
    await view.locator(".line.added", { hasText: MARKUP }).waitFor();
    await assertNothingRan(view);

    await tick(view, MARKUP_NAME);
    await press(view, "Apply 1 file");
    await see(view, "Undo 1 file");
    assert.ok(read("price.py").includes(FIX.new_text) && !existsSync(join(shop, MARKUP_NAME)));
    await screenshot(view, "applied");
    await press(view, "Undo 1 file");
    await see(view, "Apply 1 file");
    assert.equal(read("price.py"), PRICE);
    const told = (await sentBy(view, "ui/update-model-context")).at(-1).content[0].text;
    assert.match(told, /applied \["price.py"\], then undid \["price.py"\]/);

    const mine = PRICE.replace("- percent", "- percent  # mine");
    write("price.py", mine);
    await tick(view, MARKUP_NAME);
    await press(view, "Apply 2 files");
    await view.locator(".file", { hasText: "price.py" }).getByRole("alert").waitFor();
    assert.ok(read("price.py") === mine && !existsSync(join(shop, MARKUP_NAME)));
    await screenshot(view, "conflict");
  });

  test("a run is watched and cancelled before its call returns", async () => {
    script(
      [["read_file", { path: "price.py" }]],
      "The discount is taken as an amount.\nNext I look at the callers.\n",
      new Promise(() => {}),
    );
    const view = await run("Why is the total wrong?");
    await see(view, "taken as an amount");
    await view.locator(".calls li", { hasText: "read_file price.py" }).waitFor();
    assert.match(await view.locator(".clock").textContent(), /^\d+:\d\d$/);
    await screenshot(view, "running");
    await press(view, "Cancel");
    await view.locator(".badge.cancelled").waitFor();
    assert.match(
      execFileSync(process.env.ROSTER, ["runs", "--state-dir", state], { encoding: "utf8" }),
      /cancelled .* Why is the total/,
    );
    await screenshot(view, "cancelled");
  });

  test("500 files are listed, and a diff is loaded when it is opened", async () => {
    const lines = (i) => Array.from({ length: 40 }, (_, line) => `file ${i}, line ${line}\n`).join("");
    model.script = ({ prompt }) => {
      const copy = /Your working folder, (.*?), is a private copy/.exec(prompt)[1];
      mkdirSync(join(copy, "data"));
      for (let i = 0; i < 500; i++) writeFileSync(join(copy, `data/part-${i}.txt`), lines(i));
      return ["Generated."];
    };
    const view = await run("Generate the data", { access: "propose" });
    await see(view, "+20000");
    assert.equal(await view.locator(".file").count(), 500);
    await screenshot(view, "large");
    await view.locator("summary", { hasText: "data/part-499.txt" }).press("Enter");
    await see(view, "file 499, line 39");
    assert.equal(await view.locator(".line").count(), 40);
    assert.deepEqual(
      (await sentBy(view, "tools/call")).flatMap((call) => call.arguments.path ?? []),
      ["data/part-499.txt"],
    );
    await tick(view, "data/part-7.txt");
    await press(view, "Apply 499 files");
    await see(view, "Undo 499 files");
    assert.ok(read("data/part-499.txt") === lines(499) && !existsSync(join(shop, "data/part-7.txt")));
  });

  test("a review shows its findings beside their code", async () => {
    write("price.py", `${PRICE}\n\ndef refund(order):\n    db.execute(f"delete from orders where id = {order}")\n`);
    write("orders.sql", "alter table orders\n  add column cents integer not null;\n");
    const report = (path, quote, severity, title, detail) => ["report_finding", { path, quote, severity, title, detail }];
    const judge = (id, verdict, reason, of) => ["judge_finding", { id, verdict, reason, of }];
    const injection = ["price.py", "db.execute", "critical", "The order id goes into SQL unescaped"];
    let detail = "Anyone who can ask for a refund can delete every order. Pass the id as a parameter.";
    const { promise: watched, resolve: goOn } = Promise.withResolvers();
    model.script = ({ number, checks, prompt }) => {
      if (number > 0) return [watched, "Done."];
      if (checks) {
        return [
          judge(1, "confirmed", "It comes from the request."),
          judge(2, "duplicate", "", 1),
          judge(3, "confirmed", "The table has rows."),
          judge(4, "rejected", "Its caller returns the money."),
        ];
      }
      if (prompt.includes("# Agent: code-reviewer")) {
        return [
          report(...injection, detail),
          report("price.py", "def refund", "low", "No money is returned", "It only deletes."),
        ];
      }
      const fails = "A required column with no default cannot be added to a table that has rows.";
      return [report(...injection, detail), report("orders.sql", "integer not null", "high", "The migration fails", fails)];
    };
    let view = await host.open("Review by a panel", {});
    await see(view, "3 findings so far");
    await screenshot(view, "reviewing");
    goOn();
    await see(view, "1 finding set aside");
    assert.deepEqual(await view.locator(".finding:visible .badge").allTextContents(), ["critical", "high"]);
    assert.match(await view.locator(".line.quoted").first().textContent(), /^8›.*delete from orders/);
    await screenshot(view, "review");
    await view.getByRole("button", { name: "Ask to fix" }).first().press("Enter");
    await see(view, "Asked");
    assert.match(
      (await sentBy(view, "ui/message"))[0].content[0].text,
      /^Fix finding 1 of Roster review \S+, in "price.py", line 8/,
    );

    detail = MARKUP;
    injection[3] = `Title ${MARKUP}`;
    const working = model.script;
    model.script = (turn) => (turn.prompt.includes("# Agent: sql-expert") ? [new Error("The quota is spent.")] : working(turn));
    view = await host.open("Review by a panel", {});
    for (const text of ["sql-expert@openai did not finish", "Ask to fix", `Title ${MARKUP}`]) await see(view, text);
    assert.equal(await view.locator(".finding .answer").first().textContent(), MARKUP);
    assert.equal(await view.locator(".badge").first().textContent(), "incomplete");
    await assertNothingRan(view);
    await screenshot(view, "review-incomplete");
  });
});

describe("without --allow-edit, in a host that drops structuredContent", () => {
  let host;
  const run = (task, more) => host.open("Run an agent", { id: "debugger", task, ...more });
  before(async () => {
    host = await inspect(shop, flags, { dropsStructure: true });
  });
  after(() => host.close());

  test("renames and held files are shown, with a command that works in place of Apply", async () => {
    const calls = [
      ["edit_file", FIX],
      ["move_file", { from: "notes.txt", to: "docs/prices.txt" }],
      ["write_file", { path: "debug.log", content: "ok\n" }],
    ];
    script(calls, "The discount was taken as an amount. It is a percentage now.");
    const view = await run("Fix the discount", { access: "propose" });
    for (const text of ["notes.txt → docs/prices.txt", "Held back", FIX.new_text]) await see(view, text);
    assert.equal(await view.getByRole("button", { name: "Apply" }).count(), 0);
    await screenshot(view, "by-hand");
    await tick(view, "price.py");
    execFileSync("/bin/sh", ["-c", await view.locator(".command").textContent()], { stdio: "pipe" });
    assert.ok(existsSync(join(shop, "docs/prices.txt")) && read("price.py") === PRICE && !existsSync(join(shop, "debug.log")));
  });

  test("a handoff, a refusal, a failure and a run that is gone each say so", async () => {
    model.script = () => [new Error("The quota is spent.")];
    for (const [name, more, text] of [
      ["handoff", { runner: "handoff" }, "does the work itself"],
      ["refused", { access: "edit" }, 'access "edit" is refused'],
      ["failed", {}, "The quota is spent."],
    ]) {
      const view = await run("Look at the discount", more);
      await see(view, text);
      await view.locator(`.badge.${name}`).waitFor();
      await screenshot(view, name);
    }

    // A host that opens an old chat gives the view the result that it kept.
    const view = await run("Look at the discount", { runner: "handoff" });
    await view.locator(".badge.handoff").waitFor();
    const kept = { content: [{ type: "text", text: "- status: completed\n- run_id: 20200101-000000-00000000000\n" }] };
    const notify = (method, params) =>
      view.parentFrame().evaluate((message) => window.frames[0].postMessage(message, "*"), { jsonrpc: "2.0", method, params });
    await notify("ui/notifications/tool-result", kept);
    await see(view, "no longer stored");
    await screenshot(view, "gone");

    await notify("ui/notifications/host-context-changed", {
      theme: "dark",
      styles: { variables: { "--color-text-primary": "rgb(1, 2, 3)" } },
    });
    await view.waitForFunction(() => getComputedStyle(document.body).color === "rgb(1, 2, 3)");
    assert.equal(await view.evaluate(() => document.documentElement.style.colorScheme), "dark");
  });
});

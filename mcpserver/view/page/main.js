// A host gives the view a call's result only when the call returns, which can be after 45 seconds.
// Until then the view looks for its run among the recent ones.
const SEARCH_EVERY_MS = 500;
// How much earlier than the view its run may have begun, as while the host asked for approval.
const HEAD_START_MS = 60_000;

let answered = false;

const host = new Host({
  "ui/notifications/tool-input": (/** @type {{arguments?: ToolInput}} */ input) => findRun(input.arguments ?? {}),
  "ui/notifications/tool-result": showResult,
  "ui/notifications/tool-cancelled": () => {
    answered = true;
    if (!view.runID) view.showPlain("cancelled");
  },
});
const view = new RunView(host);

/** @param {ToolInput} input */
async function findRun({ id: agent = "review", task = "Review: " }) {
  if (answered) return;
  const earliest = Date.now() - HEAD_START_MS;
  const words = task.trim().replace(/\s+/g, " ");
  view.showPlain("starting", undefined, agent === "review" ? "Review by a panel" : agent);
  while (!answered && !view.runID && !host.closed) {
    await new Promise((resume) => setTimeout(resume, SEARCH_EVERY_MS));
    const candidates = (await recentRuns()).filter((run) => {
      const sameAgent = run.agent.split(":").at(-1)?.toLowerCase() === agent.split(":").at(-1)?.trim().toLowerCase();
      const title = run.title.split(/…|\[REDACTED]/)[0];
      return (
        run.status === "running" &&
        Date.parse(run.started) >= earliest &&
        sameAgent &&
        (agent === "review" || words.startsWith(title))
      );
    });
    // Between two that look alike it waits for the result, so that Cancel never stops the wrong one.
    if (candidates.length === 1 && !answered) {
      view.started = Date.parse(candidates[0].started);
      view.follow(candidates[0].run_id);
    }
  }
}

async function recentRuns() {
  /** @type {RecentRuns} */
  const recent = await host.call("get_run", {}).catch(() => ({ runs: [] }));
  return recent.runs;
}

/** @param {ToolResult} result */
async function showResult(result) {
  answered = true;
  // Some hosts drop structuredContent, and the text always has the id on its second line.
  const runID = /^- status: \w+\n- run_id: (\S+)/.exec(textOf(result))?.[1];
  if (!runID) {
    view.turnTo("");
    view.showPlain("refused", notice("danger", textOf(result)));
  } else if (runID !== view.runID) {
    view.follow(runID);
    const listed = (await recentRuns()).find((run) => run.run_id === runID);
    if (listed) view.started = Date.parse(listed.started);
  }
}

view.showPlain("starting");
document.querySelector("main")?.append(view.node);
host.connect();

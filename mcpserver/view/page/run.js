// An answer longer than this many characters is loaded further only on request.
const ANSWER_AT_ONCE = 100_000;
const CALLS_SHOWN = 3;

/** One run, from the request for it to its end. */
class RunView {
  #title = element("h1", "grow", "Roster");
  #facts = element("p", "quiet below");
  #status = element("span", "");
  #clock = element("span", "quiet clock");
  #cancel = button("Cancel", () => this.#stop());
  #trouble = element("div", "");
  #notes = element("div", "stack");
  #calls = element("div", "");
  #answer = element("div", "answer");
  #more = element("div", "");
  #body = element("div", "stack");
  node = element(
    "div",
    "stack",
    element("header", "bar", this.#title, element("div", "facts", this.#clock, this.#status, this.#cancel), this.#facts),
    this.#trouble,
    this.#notes,
    this.#calls,
    this.#answer,
    this.#more,
    this.#body,
  );
  /** @type {ReviewView | undefined} */
  #review;
  #offset = 0;
  runID = "";
  started = Date.now();

  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    this.#cancel.hidden = true;
    this.#status.role = "status";
  }

  /**
   * Shows a state in which there is no run to follow.
   * @param {string} status
   * @param {Child} [explanation]
   */
  showPlain(status, explanation, title = "") {
    if (title) fill(this.#title, title);
    refill(this.#status, status, () => [badge(status)]);
    fill(this.#trouble, explanation);
    fill(this.#clock);
    this.#cancel.hidden = true;
  }

  /**
   * Clears all that was shown of another run.
   * @param {string} runID empty for none
   */
  turnTo(runID) {
    [this.runID, this.#offset] = [runID, 0];
    for (const part of [this.#facts, this.#notes, this.#calls, this.#answer, this.#more, this.#body]) {
      drawnFrom.delete(part);
      fill(part);
    }
  }

  /**
   * Follows a run until it ends, or another takes its place.
   * @param {string} runID
   */
  async follow(runID, limit = ANSWER_AT_ONCE) {
    if (runID !== this.runID) this.turnTo(runID);
    fill(this.#trouble);
    fill(this.#more);
    try {
      /** @type {Run} */
      let run;
      let wait = 0;
      do {
        run = await this.host.call("get_run", { run_id: runID, offset: this.#offset, wait_seconds: wait });
        if (this.host.closed || runID !== this.runID) return;
        this.#show(run);
        this.#offset = run.next_offset ?? this.#offset;
        wait = 1;
      } while (run.status === "running" || (run.next_offset !== undefined && this.#offset < limit && showsAnswer(run)));
      if (run.next_offset !== undefined && showsAnswer(run)) {
        fill(
          this.#more,
          button("Show more", () => this.follow(runID, this.#offset + ANSWER_AT_ONCE)),
        );
      }
      await this.#showChanges(run);
    } catch (failure) {
      if (runID === this.runID) this.#showFailure(messageOf(failure));
    }
  }

  /** @param {Run} run */
  #show(run) {
    const running = run.status === "running";
    refill(this.#title, run.agent, () => [run.members ? "Review by a panel" : run.agent]);
    refill(this.#facts, describe(run), () => [describe(run)]);
    const status = run.status === "completed" && isIncomplete(run) ? "incomplete" : run.status;
    refill(this.#status, status, () => [badge(status)]);
    if (running) fill(this.#clock, elapsed(this.started));
    this.#cancel.hidden = !running;
    const notes = run.notes.filter((note) => !note.startsWith("changes has only the first ")); // the view lists them all
    refill(this.#notes, [run.error, notes], () => [
      run.error && notice("danger", run.error),
      ...notes.map((note) => notice(run.members && run.status !== "handoff" ? "warning" : "info", note)),
      run.status === "handoff" && element("p", "quiet", "The assistant has the brief, and does the work itself."),
    ]);
    refill(this.#calls, [run.tool_calls, running], () => [callList(run.tool_calls, running)]);
    if (showsAnswer(run) && run.output) this.#answer.append(run.output);
    if (run.members && run.status !== "handoff") {
      this.#review ??= new ReviewView(this.host);
      this.#review.update(run);
      if (!this.#review.node.isConnected) fill(this.#body, this.#review.node);
    }
  }

  /** @param {Run} run */
  async #showChanges(run) {
    if (this.#body.hasChildNodes()) return;
    if (run.changes_state) {
      const changes = new ChangesView(this.host, run.run_id);
      await changes.load();
      if (run.run_id === this.runID) fill(this.#body, changes.node);
    } else if (run.access !== "read" && run.status === "completed") {
      fill(this.#body, element("p", "quiet", "No file was changed."));
    }
  }

  /** @param {string} message */
  #showFailure(message) {
    if (message.startsWith("no run ")) {
      this.showPlain("gone", element("p", "quiet", "This run is no longer stored. Runs are kept for up to 30 days."));
    } else {
      fill(
        this.#trouble,
        notice(
          "danger",
          message,
          " ",
          button("Try again", () => this.follow(this.runID)),
        ),
      );
    }
  }

  async #stop() {
    await this.host.call("cancel_run", { run_id: this.runID }).catch((failure) => {
      fill(this.#trouble, notice("danger", messageOf(failure)));
    });
  }
}

/**
 * A handoff's output is a brief for the assistant, and a review's is its findings again.
 * @param {Run} run
 */
function showsAnswer(run) {
  return run.status !== "handoff" && !run.members;
}

/** @param {Run} run */
function describe({ runner, access, workdir, change, status, usage }) {
  const folder = workdir.split(/[\\/]/).at(-1);
  const doing = { read: "reads", propose: "proposes changes to", edit: "edits" }[access];
  const spent = usage.input_tokens + usage.output_tokens;
  const facts = change
    ? [`Of ${change} in ${folder}`]
    : status === "handoff"
      ? []
      : [`On ${runner}`, folder && `${doing} ${folder}`];
  return [...facts, spent > 0 && count(spent, "token"), usage.cost_usd && `$${usage.cost_usd.toFixed(2)}`]
    .filter(Boolean)
    .join(" · ");
}

/** @param {number} since */
function elapsed(since) {
  const seconds = Math.max(Math.floor((Date.now() - since) / 1000), 0);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/**
 * Lists the latest calls while a run goes on, and afterwards all of them, folded away.
 * @param {Run["tool_calls"]} calls
 * @param {boolean} running
 */
function callList(calls, running) {
  const rows = (running ? calls.slice(-CALLS_SHOWN) : calls).map(({ name, summary, ok }) =>
    element("li", "", element("strong", "", name), !ok && element("span", "minus", " failed"), ` ${summary}`),
  );
  const list = element("ul", "calls", ...rows);
  return calls.length > 0 && (running ? list : folded(count(calls.length, "tool call"), list));
}

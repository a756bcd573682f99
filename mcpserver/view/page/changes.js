// A change this small is shown with its files open.
const OPEN_FILES = 5;
const OPEN_LINES = 300;

/**
 * @param {number} added
 * @param {number} removed
 */
function lineCounts(added, removed) {
  return [added > 0 ? element("span", "plus", `+${added}`) : "", removed > 0 ? element("span", "minus", `−${removed}`) : ""];
}

/** One changed file: its box, its state, and its diff once that is opened. */
class FileRow {
  box = element("input", "");
  #state = element("span", "");
  #problem = element("div", "");

  /**
   * @param {Host} host
   * @param {string} runID
   * @param {Change} change
   */
  constructor(host, runID, change) {
    this.change = change;
    this.box.type = "checkbox";
    this.box.checked = !change.held;
    this.box.ariaLabel = `Choose ${change.path}`;
    const name = element("span", "path", change.from && element("span", "quiet", `${change.from} → `), change.path);
    const facts = element(
      "span",
      "facts",
      change.status !== "modified" && element("span", "quiet", change.status),
      change.binary && element("span", "quiet", "binary"),
      ...lineCounts(change.added, change.removed),
      this.#state,
    );
    const diff = element("div", "", element("p", "quiet inset", "Loading…"));
    this.details = element("details", "", element("summary", "", name, facts), diff);
    this.details.addEventListener("toggle", () => loadDiff(host, runID, change, diff), { once: true });
    const held = change.held && element("p", "quiet inset", `Held back: ${change.held}.`);
    this.node = element("li", "file", this.box, this.details, held, this.#problem);
  }

  get applied() {
    return this.change.state === "applied";
  }

  /** @param {Change} change */
  update(change) {
    this.change = change;
    const state = change.state === "proposed" ? change.held && "held" : change.state;
    fill(this.#state, state && badge(state));
  }

  /**
   * Shows those lines of a refusal that are about this file, and returns them.
   * @param {string[]} lines
   */
  explain(lines) {
    const names = [this.change.path, this.change.from].filter((name) => name !== undefined);
    const own = lines.filter((line) => names.some((name) => line.startsWith(`${name}: `)));
    fill(this.#problem, ...own.map((line) => notice("danger", line)));
    return own;
  }
}

/** A run's changes, and the buttons that apply and undo those that are ticked. */
class ChangesView {
  node = element("section", "changes");
  /** @type {FileRow[]} */
  #rows = [];
  /** @type {string[]} */
  #done = [];
  #all = element("input", "");
  #outcome = element("div", "");
  #command = element("div", "");
  #apply = button("Apply", () => this.#move("apply_changes", "applied", false), "primary");
  #undo = button("Undo", () => this.#move("undo_changes", "undid", true));

  /**
   * @param {Host} host
   * @param {string} runID
   */
  constructor(host, runID) {
    this.host = host;
    this.runID = runID;
    this.#outcome.role = "status";
    this.#all.type = "checkbox";
    this.#all.addEventListener("change", () => {
      for (const row of this.#rows) row.box.checked = this.#all.checked && !row.change.held;
    });
    this.node.addEventListener("change", () => this.#showChoice());
  }

  async load() {
    const { changes, apply_command } = await this.#list();
    this.applyCommand = apply_command;
    this.#rows = changes.map((change) => new FileRow(this.host, this.runID, change));
    const added = changes.reduce((sum, change) => sum + change.added, 0);
    const removed = changes.reduce((sum, change) => sum + change.removed, 0);
    const title = element("label", "grow", this.#all, element("h2", "", `${count(changes.length, "file")} changed`));
    title.append(...lineCounts(added, removed));
    fill(
      this.node,
      element("div", "bar", title, !apply_command && element("div", "buttons", this.#undo, this.#apply)),
      this.#command,
      this.#outcome,
      element("ul", "files", ...this.#rows.map((row) => row.node)),
    );
    const small = changes.length <= OPEN_FILES && added + removed <= OPEN_LINES;
    for (const { details, change } of this.#rows) details.open = small && change.added + change.removed > 0;
    this.#show(changes);
  }

  /** Returns the first page of get_changes, with the whole list. */
  async #list() {
    /** @type {Changes} */
    const first = await this.host.call("get_changes", { run_id: this.runID });
    for (let page = first; page.next_list_offset !== undefined; first.changes.push(...page.changes)) {
      page = await this.host.call("get_changes", { run_id: this.runID, list_offset: page.next_list_offset });
    }
    return first;
  }

  /** @param {Change[]} changes */
  #show(changes) {
    for (const [i, change] of changes.entries()) this.#rows[i].update(change);
    this.#showChoice();
  }

  /** @param {boolean} applied */
  #chosen(applied) {
    return this.#rows.filter((row) => row.box.checked && row.applied === applied);
  }

  /**
   * Returns the paths of the chosen files, or nothing if they are all that the tool could take unasked.
   * The states shown may be stale, so they cannot tell what it would take.
   * @param {boolean} applied
   */
  #paths(applied) {
    const chosen = this.#chosen(applied);
    const usual = this.#rows.filter((row) => applied || !row.change.held);
    if (chosen.length === usual.length && chosen.every((row, i) => row === usual[i])) return undefined;
    return chosen.map((row) => row.change.path);
  }

  #showChoice() {
    const free = this.#rows.filter((row) => !row.change.held);
    this.#all.checked = free.length > 0 && free.every((row) => row.box.checked);
    this.#all.indeterminate = !this.#all.checked && this.#rows.some((row) => row.box.checked);
    const [toApply, toUndo] = [this.#chosen(false).length, this.#chosen(true).length];
    this.#apply.textContent = toApply > 0 ? `Apply ${count(toApply, "file")}` : "Apply";
    this.#undo.textContent = toUndo > 0 ? `Undo ${count(toUndo, "file")}` : "Undo";
    this.#apply.ariaDisabled = String(toApply === 0);
    this.#undo.ariaDisabled = String(toUndo === 0);
    if (this.applyCommand) fill(this.#command, this.#byHand(this.applyCommand, toApply === 0 && toUndo > 0));
  }

  /**
   * Says what to type, where the operator has not let the assistant write.
   * @param {string} applyCommand
   * @param {boolean} undoing
   */
  #byHand(applyCommand, undoing) {
    const paths = this.#paths(undoing) ?? [];
    const lead = "Roster was started without --allow-edit, so only you can change your files.";
    if (this.#chosen(undoing).length === 0) return notice("info", `${lead} Tick some to see the command.`);
    // Shells differ in their quoting, so a name that would need any is never put in a command.
    if (!paths.every((path) => /^[\p{L}\p{N}_.][\p{L}\p{N}_./+-]*$/u.test(path))) {
      return notice(
        "info",
        `${lead} Add the files' names, in quotes, to this command:`,
        element("code", "command", applyCommand),
      );
    }
    const command = [undoing ? applyCommand.replace(" runs apply ", " runs undo ") : applyCommand, ...paths].join(" ");
    return notice("info", `${lead} To ${undoing ? "undo" : "apply"} those ticked, run:`, element("code", "command", command));
  }

  /**
   * @param {string} tool
   * @param {string} verb
   * @param {boolean} applied the state of the files that it takes
   */
  async #move(tool, verb, applied) {
    const names = this.#chosen(applied).map((row) => row.change.path);
    /** @type {string[]} */
    let refusal = [];
    try {
      await this.host.call(tool, { run_id: this.runID, paths: this.#paths(applied) });
      fill(this.#outcome, element("p", "quiet", `You ${verb} ${count(names.length, "file")}.`));
      this.#tell(verb, names);
    } catch (failure) {
      refusal = messageOf(failure).split(/\n\s*(?:- )?/);
    }
    const explained = this.#rows.flatMap((row) => row.explain(refusal));
    if (refusal.length > 0) {
      const general =
        explained.length > 0 ? "Nothing was changed, because of the files marked below. Untick them to go on with the rest." : "";
      fill(this.#outcome, notice("danger", general || refusal.join("\n")));
    }
    await this.#list().then(
      (now) => this.#show(now.changes),
      (failure) => this.#outcome.append(notice("danger", messageOf(failure))),
    );
  }

  /**
   * Tells the assistant all that the person has done so far.
   * @param {string} verb
   * @param {string[]} names
   */
  #tell(verb, names) {
    const named = 30;
    const others = names.length > named ? ` and ${names.length - named} more` : "";
    this.#done.push(`${verb} ${JSON.stringify(names.slice(0, named))}${others}`);
    this.host
      .inform(
        `In the view of Roster run ${this.runID}, the user ${this.#done.join(", then ")}. get_changes has each file's state.`,
      )
      .catch(() =>
        this.#outcome.append(
          element("p", "quiet", "This host could not tell the assistant, so mention it in your next message."),
        ),
      );
  }
}

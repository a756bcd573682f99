/** A review: how its members stand, and what they have found. */
class ReviewView {
  #members = element("ul", "members");
  #findings = element("div", "stack");
  #rejected = element("div", "");
  #answers = element("div", "stack");
  node = element("section", "stack", this.#members, this.#findings, this.#rejected, this.#answers);

  /** @param {Host} host */
  constructor(host) {
    this.host = host;
  }

  /** @param {Run} run */
  update(run) {
    const { members = [], checker, findings = [], rejected = [] } = run;
    refill(this.#members, [members, checker], () => [...members.map(memberRow), checker && memberRow(checker)]);
    refill(this.#findings, [findings, run.status], () => [
      element("h2", "", tally(run)),
      ...findings.map((finding) => this.#card(run, finding)),
      run.status !== "running" && [...findings, ...rejected].some((finding) => !finding.code) && this.#wholeText(run.run_id),
    ]);
    refill(this.#rejected, rejected, () => {
      const cards = element("div", "stack", ...rejected.map((finding) => this.#card(run, finding)));
      return [rejected.length > 0 && folded(`${count(rejected.length, "finding")} set aside by the check`, cards)];
    });
    const speakers = members.filter((member) => member.text || member.notes);
    refill(this.#answers, speakers, () =>
      speakers.map(({ agent, runner, notes = [], text }) =>
        folded(`What ${agent}@${runner} wrote`, ...notes.map((note) => notice("info", note)), element("div", "answer", text)),
      ),
    );
  }

  /**
   * @param {Run} run
   * @param {Finding} finding
   */
  #card(run, finding) {
    const lines = finding.end_line > finding.line ? `${finding.line}–${finding.end_line}` : finding.line;
    const code = (finding.code?.split("\n") ?? []).map((text, i) => {
      const number = (finding.code_line ?? 0) + i;
      const quoted = number >= finding.line && number <= finding.end_line;
      return codeLine(quoted ? (finding.removed_at ? "removed" : "quoted") : "", [number], quoted ? "›" : "", text);
    });
    const verdict = [finding.check, finding.reason].filter(Boolean).join(": ");
    const canFix = run.status !== "running" && finding.check !== "rejected"; // ids can change until the end
    return element(
      "article",
      "finding",
      element("h3", "", badge(finding.severity), " ", finding.title),
      element("p", "path quiet", `${finding.path}:${lines}`, finding.removed_at !== undefined && ", removed by the change"),
      element(
        "div",
        "beside",
        code.length > 0 && element("div", "code", ...code),
        finding.detail && element("p", "answer", finding.detail),
      ),
      element(
        "div",
        "bar",
        element("p", "quiet grow", `Found by ${finding.found_by.join(", ")} · ${verdict}`),
        canFix && this.#fixButton(run, finding),
      ),
    );
  }

  /**
   * A long review's last findings come without their detail and code, which only its output has.
   * @param {string} runID
   */
  #wholeText(runID) {
    const text = element("div", "answer");
    const load = async () => {
      /** @type {number | undefined} */
      let offset = 0;
      while (offset !== undefined) {
        /** @type {Run} */
        const page = await this.host.call("get_run", { run_id: runID, offset, wait_seconds: 0 });
        text.append(page.output);
        offset = page.next_offset;
      }
    };
    const whole = folded("Every finding in full, as text", text);
    whole.addEventListener("toggle", () => load().catch((failure) => text.append(notice("danger", messageOf(failure)))), {
      once: true,
    });
    return whole;
  }

  /**
   * The message is in the person's name, so it points to the finding and has none of a model's words.
   * @param {Run} run
   * @param {Finding} finding
   */
  #fixButton(run, finding) {
    const place = `${JSON.stringify(finding.path)}, line ${finding.line}`;
    const fix = button("Ask to fix", () =>
      this.host.say(`Fix finding ${finding.id} of Roster review ${run.run_id}, in ${place}. get_run has its details.`).then(
        () => fill(fix, "Asked"),
        () => fill(fix, "Not sent. Try again"),
      ),
    );
    return fix;
  }
}

/** @param {Member} member */
function memberRow({ agent, runner, why, reported, status }) {
  return element(
    "li",
    "bar",
    element("p", "grow", element("strong", "", agent), element("span", "quiet", ` on ${runner}`)),
    element("span", "facts", reported > 0 && element("span", "quiet", count(reported, "report")), badge(status)),
    element("p", "quiet below", why),
  );
}

/**
 * Whether a review that has ended may have missed something.
 * @param {Run} run
 */
function isIncomplete({ members = [], unseen_files }) {
  return Boolean(unseen_files) || members.some((member) => member.status !== "completed" || member.refused_reports);
}

/** @param {Run} run */
function tally(run) {
  const { status, findings = [], rejected = [] } = run;
  if (status === "running") return findings.length > 0 ? `${count(findings.length, "finding")} so far` : "";
  if (findings.length > 0) return count(findings.length, "finding");
  if (isIncomplete(run)) return "The review is incomplete, and the change is not cleared";
  return rejected.length > 0 ? "No finding stands" : "No member reported a finding";
}

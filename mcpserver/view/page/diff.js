/**
 * One line of code, after its numbers.
 * @param {string} kind
 * @param {(number | "")[]} numbers
 * @param {string} sign
 * @param {string} text
 */
function codeLine(kind, numbers, sign, text) {
  const margin = numbers.map((number) => element("span", "number", String(number)));
  return element("div", `line ${kind}`, ...margin, element("span", "sign", sign), element("span", "text", text));
}

/**
 * Returns a row for each line of one file's unified diff. Of its header, only a change of mode is worth a row.
 * @param {string} diff
 */
function diffRows(diff) {
  const rows = [];
  let inHunk = false;
  let before = 0;
  let after = 0;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const text = line.slice(1);
    if (hunk) {
      [inHunk, before, after] = [true, Number(hunk[1]), Number(hunk[2])];
      if (before > 1 || rows.length > 0) rows.push(element("div", "line gap", `Line ${after}`));
    } else if (!inHunk || line.startsWith("diff --git ")) {
      inHunk = false;
      if (/^(old|new) mode /.test(line)) rows.push(element("div", "line gap", line));
    } else if (line.startsWith("+")) {
      rows.push(codeLine("added", ["", after++], "+", text));
    } else if (line.startsWith("-")) {
      rows.push(codeLine("removed", [before++, ""], "−", text));
    } else if (line.startsWith("\\")) {
      rows.push(element("div", "line gap", text.trim()));
    } else {
      rows.push(codeLine("", [before++, after++], "", text));
    }
  }
  return rows;
}

/**
 * Loads a file's diff into an element, one page for each click.
 * @param {Host} host
 * @param {string} runID
 * @param {Change} change
 * @param {HTMLElement} into
 */
async function loadDiff(host, runID, change, into, loaded = "", offset = 0) {
  try {
    /** @type {Changes} */
    const page = await host.call("get_changes", { run_id: runID, path: change.path, offset });
    const diff = loaded + (page.diff ?? "");
    const rows = diffRows(diff);
    const nothing = change.binary ? "This file is not text, or is too large to compare." : "No line differs.";
    const more = () => loadDiff(host, runID, change, into, diff, page.next_offset);
    fill(
      into,
      rows.length > 0 ? element("div", "code", ...rows) : element("p", "quiet inset", nothing),
      page.next_offset !== undefined && button("Show more", more, "more"),
    );
  } catch (failure) {
    const again = () => loadDiff(host, runID, change, into, loaded, offset);
    fill(into, notice("danger", messageOf(failure), " ", button("Try again", again)));
  }
}

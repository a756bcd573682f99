// The tools' results and the host's messages, as far as the page reads them. Only the type check uses this file.

/**
 * @typedef {object} Run
 * @property {string} run_id
 * @property {string} agent
 * @property {string} runner
 * @property {string} workdir
 * @property {string} access
 * @property {string} status
 * @property {string} output
 * @property {string} error
 * @property {string[]} notes
 * @property {{name: string, summary: string, ok: boolean}[]} tool_calls
 * @property {{input_tokens: number, output_tokens: number, cost_usd?: number}} usage
 * @property {number} [next_offset]
 * @property {string} [changes_state]
 * @property {string} [change]
 * @property {Member[]} [members]
 * @property {Member} [checker]
 * @property {Finding[]} [findings]
 * @property {Finding[]} [rejected]
 * @property {string[]} [unseen_files]
 */

/**
 * @typedef {object} Member
 * @property {string} agent
 * @property {string} runner
 * @property {string} status
 * @property {string} why
 * @property {number} reported
 * @property {number} [refused_reports]
 * @property {string[]} [notes]
 * @property {string} [text]
 */

/**
 * @typedef {object} Finding
 * @property {number} id
 * @property {string} severity
 * @property {string} title
 * @property {string} detail
 * @property {string} path
 * @property {number} line
 * @property {number} end_line
 * @property {string[]} found_by
 * @property {string} check
 * @property {string} reason
 * @property {number} [removed_at]
 * @property {string} [code]
 * @property {number} [code_line]
 */

/**
 * @typedef {object} Change
 * @property {string} path
 * @property {string} status
 * @property {string} state
 * @property {number} added
 * @property {number} removed
 * @property {string} [from]
 * @property {string} [held]
 * @property {boolean} [binary]
 */

/**
 * @typedef {object} Changes
 * @property {Change[]} changes
 * @property {string} [diff]
 * @property {number} [next_offset]
 * @property {number} [next_list_offset]
 * @property {string} [apply_command]
 */

/** @typedef {{runs: {run_id: string, agent: string, status: string, title: string, started: string}[]}} RecentRuns */
/** @typedef {{id?: string, task?: string, runner?: string}} ToolInput */
/** @typedef {{content?: {text?: string}[], structuredContent?: object, isError?: boolean}} ToolResult */
/** @typedef {{theme?: string, styles?: {variables?: Record<string, string | undefined>}}} HostContext */
/** @typedef {{hostContext?: HostContext}} HostGreeting */

/** The conversation with the host: JSON-RPC over postMessage. */
class Host {
  #lastID = 0;
  /** @type {Map<number, {resolve: (result: never) => void, reject: (failure: Error) => void}>} */
  #awaited = new Map();
  closed = false;

  /** @param {Record<string, (params: never) => void>} listeners by the name of a notification */
  constructor(listeners) {
    /** @type {typeof listeners} */
    const all = { ...listeners, "ui/notifications/host-context-changed": followTheme };
    window.addEventListener("message", ({ source, data }) => {
      if (source !== window.parent || data?.jsonrpc !== "2.0") return;
      if (!data.method) {
        const awaited = this.#awaited.get(data.id);
        this.#awaited.delete(data.id);
        if (data.error) awaited?.reject(new Error(data.error.message));
        else awaited?.resolve(/** @type {never} */ (data.result));
      } else if (data.id === undefined) {
        all[data.method]?.(/** @type {never} */ (data.params ?? {}));
      } else if (data.method === "ping" || data.method === "ui/resource-teardown") {
        this.closed ||= data.method !== "ping";
        this.#send({ id: data.id, result: {} });
      } else {
        this.#send({ id: data.id, error: { code: -32601, message: "Method not found" } });
      }
    });
  }

  async connect() {
    const hello = { appInfo: { name: "roster", version: "1" }, appCapabilities: {}, protocolVersion: "2026-01-26" };
    /** @type {HostGreeting} */
    const greeting = await this.#ask("ui/initialize", hello);
    followTheme(greeting.hostContext ?? {});
    this.#send({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(() => {
      const height = Math.ceil(document.body.getBoundingClientRect().height);
      this.#send({ method: "ui/notifications/size-changed", params: { height } });
    }).observe(document.body);
  }

  /**
   * Calls one of Roster's tools. A refusal is thrown, but a run that failed is a result like any other.
   * @template Result
   * @param {string} name
   * @param {object} args
   * @returns {Promise<Result>}
   */
  async call(name, args) {
    /** @type {ToolResult} */
    const result = await this.#ask("tools/call", { name, arguments: args });
    const structured = result.structuredContent;
    if (!structured || (result.isError && !("status" in structured))) {
      throw new Error(result.isError ? textOf(result) : "This host does not pass on Roster's results.");
    }
    return /** @type {Result} */ (structured);
  }

  /**
   * Sends the assistant a message in the person's name.
   * @param {string} text
   */
  async say(text) {
    /** @type {{isError?: boolean}} */
    const result = await this.#ask("ui/message", { role: "user", content: [{ type: "text", text }] });
    if (result.isError) throw new Error("The host did not send the message.");
  }

  /**
   * Gives the assistant something to know on its next turn, in place of what it was given before.
   * @param {string} text
   */
  inform(text) {
    return this.#ask("ui/update-model-context", { content: [{ type: "text", text }] });
  }

  /**
   * @template Result
   * @param {string} method
   * @param {object} params
   * @returns {Promise<Result>}
   */
  #ask(method, params) {
    const id = ++this.#lastID;
    this.#send({ id, method, params });
    return new Promise((resolve, reject) => this.#awaited.set(id, { resolve, reject }));
  }

  /** @param {object} message */
  #send(message) {
    window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  }
}

/** @param {ToolResult} result */
function textOf(result) {
  return (result.content ?? []).map((part) => part.text ?? "").join("\n");
}

/** @param {HostContext} context */
function followTheme({ theme, styles }) {
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) {
    if (name.startsWith("--")) style.setProperty(name, value ?? null);
  }
}

// A scripted model, over the Chat Completions API on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** @typedef {{number: number, prompt: string, checks: boolean}} Turn */
/** @typedef {string | [tool: string, args: object] | Promise<void> | Error} Part text, a call, a pause or a refusal */

export const model = {
  /** @type {(turn: Turn) => Part[]} */
  script: () => [],
  url: "",
};

export const modelServer = createServer(async (request, response) => {
  if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
  const { messages, tools } = await json(request);
  const number = messages.filter((message) => message.role === "assistant").length;
  const checks = tools.some((tool) => tool.function.name === "judge_finding");
  const send = (choice, usage) => response.write(`data: ${JSON.stringify({ choices: [choice], usage })}\n\n`);
  for (const [index, part] of model.script({ number, checks, prompt: JSON.stringify(messages) }).entries()) {
    if (part instanceof Error) return response.writeHead(400).end(JSON.stringify({ error: { message: part.message } }));
    if (part instanceof Promise) await part;
    else if (typeof part === "string") send({ delta: { content: part } });
    else {
      const call = { name: part[0], arguments: JSON.stringify(part[1]) };
      send({ delta: { tool_calls: [{ index, id: `${number}-${index}`, type: "function", function: call }] } });
    }
  }
  send({ delta: {}, finish_reason: "stop" }, { prompt_tokens: 1200, completion_tokens: 80 });
  response.end("data: [DONE]\n\n");
}).listen(0, "127.0.0.1");

await once(modelServer, "listening");
model.url = `http://127.0.0.1:${modelServer.address().port}/v1`;

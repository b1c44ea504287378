// Calls to the server. Paths are relative, so a proxy may serve the page under a prefix.

import { agreed, byId } from "./dom.js";
import { saved } from "./saved.js";

export class Failure extends Error {
  constructor(code) {
    super(code);
    this.code = code;
  }
}

const offline = () => Promise.reject(new Failure("offline"));

let askingForKey = null; // Several calls may be refused at once. They share one dialog.

function askForKey() {
  askingForKey ??= (async () => {
    byId("wrong-key").hidden = !saved.key.get();
    const given = await agreed(byId("unlock"));
    if (given) saved.key.set(byId("key").value.trim());
    byId("key").value = "";
    askingForKey = null;
    return given;
  })();
  return askingForKey;
}

export async function call(path, options = {}) {
  for (;;) {
    const key = saved.key.get();
    const headers = { ...options.headers, ...(key && { authorization: `Bearer ${key}` }) };
    const response = await fetch(`v1/${path}`, { ...options, headers }).catch(offline);
    if (response.ok) return response;
    if (response.status === 401 && (key !== saved.key.get() || (await askForKey()))) continue;
    // What is not JSON comes from a proxy that could not reach the server.
    throw new Failure((await response.json().catch(offline)).error);
  }
}

export const getJson = async (path) => (await call(path)).json().catch(offline);
export const getBlob = async (path) => (await call(path)).blob().catch(offline);

/** Resolves to the answer. `hear(name, data)` is told of each event before it. */
export async function ask(question, conversation, replyTo, hear) {
  const response = await call("rag/query", {
    method: "POST",
    headers: { "content-type": "application/json", accept: "text/event-stream" },
    body: JSON.stringify({ question, conversation: conversation || null, reply_to: replyTo }),
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { done, value } = await reader.read().catch(offline);
    if (done) throw new Failure("offline");
    const blocks = (unread + value).split("\n\n");
    unread = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name === "answer") return JSON.parse(data);
      if (name === "error") throw new Failure(JSON.parse(data).error);
      if (name) hear(name, JSON.parse(data));
    }
  }
}

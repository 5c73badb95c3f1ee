import assert from "node:assert/strict";
import { test } from "node:test";
import type { IDataObject } from "n8n-workflow";
import { Execution, PAIR } from "./n8n";

const DOWN = new Error("connect ECONNREFUSED");

test("a turn is loaded once however many model calls it has", async () => {
  const execution = new Execution();
  for (let call = 0; call < 3; call++) {
    assert.deepEqual(await (await execution.memory()).loadMemoryVariables(), { chat_history: PAIR });
  }
  assert.deepEqual(
    execution.sent.map(({ url }) => url),
    ["https://tembory.test/api/v1/load"],
  );
});

test("parameters are sent in the API's words, and empty ones are left out", async () => {
  const execution = new Execution();
  Object.assign(execution.parameters, { mode: "productionNano", options: { collections: "a, b", tags: "vip" } });
  await execution.answer();
  assert.deepEqual(execution.bodies("load"), [
    {
      threadId: "55",
      input: "Quero um corte",
      settings: { preset: "productionNano" },
      collections: ["a", "b"],
      workflowId: "wf",
      runId: "12",
      nodeId: execution.node("AI Agent").id,
      runUrl: "https://n8n.test/workflow/wf/executions/12",
    },
  ]);
  const { id, input, output, tags } = execution.bodies("save")[0] ?? {};
  assert.deepEqual([id, input, output, tags], ["e1", "Quero um corte", "Pronto.", ["vip"]]);
});

test("the Agent's prompt is saved when the message field is empty", async () => {
  const execution = new Execution();
  execution.parameters.input = undefined;
  await execution.answer();
  assert.equal(execution.bodies("save")[0]?.input, "the Agent's prompt");
});

test("load and save show their visual and a link in the log, and finishing adds nothing", async () => {
  const execution = new Execution();
  await execution.answer();
  await execution.finish();
  assert.deepEqual(
    (execution.log as IDataObject[]).map(({ action, url, visual }) => [action, url, visual]),
    [
      ["load", "https://tembory.test/e1", { save: "pending" }],
      ["save", "https://tembory.test/e1", { save: "saved" }],
    ],
  );
  assert.equal(execution.sent.length, 2);
});

test("a booking made before a crash is saved once, with the error", async () => {
  const execution = new Execution("v3-model-error-after-booking");
  await (await execution.memory()).loadMemoryVariables();
  await execution.finish();
  await execution.finish();
  const [save, ...others] = execution.bodies("save");
  assert.match(String(save?.error), /scripted model failure/);
  assert.match(JSON.stringify(save?.toolCalls), /bk_9001/);
  assert.deepEqual(others, []);
});

test("in a loop, a failed turn is saved before the next one loads", async () => {
  const execution = new Execution("v3-model-error-after-booking");
  await (await execution.memory()).loadMemoryVariables();
  execution.runIndex = 1;
  await (await execution.memory()).loadMemoryVariables();
  assert.deepEqual(
    execution.sent.map(({ route }) => route),
    ["load", "save", "load"],
  );
});

test("without run data, what the Agent hands over is saved", async () => {
  const execution = new Execution();
  execution.hidesRunData = true;
  const messages = [
    { type: "human", content: "Oi" },
    { type: "ai", content: [], tool_calls: [{ id: "c1", name: "stock", args: {} }] },
    { type: "tool", content: "3", tool_call_id: "c1" },
    { type: "ai", content: "Temos 3." },
  ];
  await (await execution.memory()).chatHistory.addMessages(messages);
  const [save] = execution.bodies("save");
  assert.deepEqual([save?.messages, save?.output, save?.toolCalls], [messages, "Temos 3.", undefined]);
});

test("several items fail before any memory is read", async () => {
  const execution = new Execution();
  execution.items = 2;
  await assert.rejects(execution.memory(), /Loop Over Items/);
  assert.deepEqual(execution.sent, []);
});

for (const [cause, reply, message] of [
  ["a rejected key", [401, { detail: "Unknown key." }], /rejected the API key. Unknown key/],
  ["a refused thread", [400, { detail: "threadId is empty." }], /threadId is empty/],
  ["a redelivered message", [200, { alreadyAnswered: true }], /already answered/],
] as const) {
  test(`${cause} stops the run and saves nothing`, async () => {
    const execution = new Execution();
    execution.replies.load = [...reply];
    await assert.rejects(execution.answer(), message);
    await execution.finish();
    assert.deepEqual(execution.bodies("save"), []);
  });
}

test("a missing key fails the run", async () => {
  const execution = new Execution();
  execution.credentials.apiKey = " ";
  await assert.rejects(execution.answer(), /needs an API key/);
});

for (const reply of [DOWN, [503, { detail: "Busy." }], [429, { detail: "Slow." }], [301, ""], [200, "<html>"]]) {
  test(`the agent answers without memory on ${reply instanceof Error ? "no answer" : reply[0]}`, async () => {
    const execution = new Execution();
    execution.replies.load = reply as Error;
    assert.deepEqual(await (await execution.memory()).loadMemoryVariables(), { chat_history: [] });
    assert.match(String(execution.log[0]?.message), /tembory\.test/);
  });
}

test("an unreachable server fails the run when asked to", async () => {
  const execution = new Execution();
  execution.parameters.options = { failWhenUnreachable: true };
  execution.replies.load = DOWN;
  await assert.rejects(execution.answer(), /could not be reached/);
});

test("a save that did not get through is sent again when the execution ends", async () => {
  const execution = new Execution();
  execution.replies.save = DOWN;
  await execution.answer();
  await execution.finish();
  const [first, second] = execution.bodies("save");
  assert.deepEqual(second, first);
});

test("a refused save shows in the log and keeps the reply", async () => {
  const execution = new Execution();
  execution.replies.save = [413, { detail: "Too large." }];
  await execution.answer();
  await execution.finish();
  assert.equal(execution.log.at(-1)?.message, "Too large.");
  assert.equal(execution.bodies("save").length, 1);
});

test("a connected model writes the summary, without its thinking", async () => {
  const execution = new Execution();
  const content = [
    { type: "thinking", text: "hmm" },
    { type: "text", text: "- booked" },
  ];
  execution.model = { invoke: async () => ({ content }) };
  execution.replies.save = [200, { summaryRequest: { id: "s1", messages: PAIR } }];
  await execution.answer();
  assert.equal(execution.bodies("save")[0]?.summarizer, "caller");
  assert.deepEqual(execution.bodies("summaries"), [{ id: "s1", text: "- booked" }]);
});

test("a failing summary model does not fail the run", async () => {
  const execution = new Execution();
  execution.model = { invoke: () => Promise.reject(new Error("No credit")) };
  execution.replies.save = [200, { summaryRequest: { id: "s1", messages: PAIR } }];
  await execution.answer();
  assert.equal(execution.log.at(-1)?.message, "No credit");
});

test("a summary that Tembory cannot use is asked for again, but not for ever", async () => {
  const execution = new Execution();
  const summaryRequest = { id: "s1", messages: PAIR };
  execution.model = { invoke: async () => ({ content: "not JSON" }) };
  execution.replies.save = [200, { summaryRequest }];
  execution.replies.summaries = [200, { status: "retry", summaryRequest }];
  await execution.answer();
  assert.equal(execution.bodies("summaries").length, 3);
});

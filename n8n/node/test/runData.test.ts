import assert from "node:assert/strict";
import { test } from "node:test";
import type { ITaskData } from "n8n-workflow";
import type { Step } from "../src/nodes/TemboryMemory/context";
import { toolCalls } from "../src/nodes/TemboryMemory/runData";
import { Execution } from "./n8n";

const ROUNDS = ["check_availability", "Calculator", "create_booking"];

function runs(execution: Execution, node: string): [ITaskData, ...ITaskData[]] {
  return execution.data.resultData.runData[node] as [ITaskData];
}

function names(execution: Execution, runIndex = 0) {
  return toolCalls(execution.context(), runIndex)?.map((call) => call.name);
}

test("every round of Agent 3 is read, in order, with its call id and timing", () => {
  const execution = new Execution();
  assert.deepEqual(names(execution), ROUNDS);
  for (const call of toolCalls(execution.context(), 0) ?? []) {
    assert.match(String(call.id), /^call_\d+$/);
    assert.equal(call.durationMs, runs(execution, String(call.name))[0].executionTime);
  }
});

test("Agent 2's steps give back the argument names that its run data loses", () => {
  const execution = new Execution("v2-three-rounds");
  const steps = runs(execution, "AI Agent")[0].data?.main?.[0]?.[0]?.json.intermediateSteps as Step[];
  assert.deepEqual(toolCalls(execution.context(), 0, steps)?.[1]?.input, { input: "80*0.9" });
});

test("a failed tool is an error with the service's own words, and no request headers", () => {
  const [call] = toolCalls(new Execution("v3-failing-http-tool").context(), 0) ?? [];
  assert.equal(call?.status, "error");
  assert.match(String(call?.error), /BOOKING_NOT_FOUND/);
  assert.doesNotMatch(JSON.stringify(call), /accept/);
});

test("another agent's calls are not this agent's", () => {
  const execution = new Execution();
  runs(execution, "Calculator")[0].source = [{ previousNode: "Other Agent" }];
  assert.deepEqual(names(execution), ["check_availability", "create_booking"]);
});

test("in a loop, each call belongs to the run that made it", () => {
  const execution = new Execution("v2-three-rounds");
  const booking = runs(execution, "create_booking");
  booking.push({ ...booking[0], startTime: booking[0].startTime + 60_000 });
  assert.deepEqual([names(execution, 0), names(execution, 1)], [ROUNDS, ["create_booking"]]);
});

test("a call that was asked for but never started is left out", () => {
  const execution = new Execution();
  runs(execution, "create_booking")[0].startTime = 0;
  assert.deepEqual(names(execution), ROUNDS.slice(0, 2));
});

test("a call through an MCP client bears the tool's name, not the node's", () => {
  const execution = new Execution("v2-three-rounds");
  execution.node("Calculator").type = "@n8n/n8n-nodes-langchain.mcpClientTool";
  const json = { query: { sku: "B7" }, tool: { name: "stock" } };
  runs(execution, "Calculator")[0].inputOverride = { ai_tool: [[{ json }]] };
  const call = toolCalls(execution.context(), 0)?.[1];
  assert.deepEqual([call?.name, call?.input], ["stock", { sku: "B7" }]);
});

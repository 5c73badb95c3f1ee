/** Reads n8n's record of the running execution, the only place that has every tool call with its true outcome. */

import type { IDataObject, INodeExecutionData, ITaskData } from "n8n-workflow";
import type { Context, Step } from "./context";

const MODEL = "ai_languageModel";
const ENDED = ["success", "error", "canceled"];

interface ToolRun {
  node: string;
  run: ITaskData;
}

/** The agent's own record, once it has stopped working on this turn. */
export function endedAgentRun(context: Context, runIndex: number): ITaskData | undefined {
  const run = context.runExecutionData?.resultData.runData[context.parentNode?.name ?? ""]?.[runIndex];
  return ENDED.includes(run?.executionStatus ?? "") ? run : undefined;
}

/** Why a turn ended without the Agent saving it. */
export function failureOf(context: Context, runIndex: number): string {
  const run = endedAgentRun(context, runIndex);
  const item = run?.data?.main?.flat().find(Boolean);
  const error = run ? run.error : context.runExecutionData?.resultData.error;
  return describe(error) ?? item?.json.error?.toString() ?? "The agent ended without a reply.";
}

/** The turn's calls in the form of a save's `toolCalls`, or undefined where n8n keeps its run data to itself. */
export function toolCalls(context: Context, runIndex: number, reported: Step[] = []): IDataObject[] | undefined {
  const agent = context.parentNode?.name;
  if (!agent || !context.runExecutionData) return undefined;
  const steps = reported.length ? [...reported] : requestedSteps(context);
  return describeCalls(context, subRuns(context, agent, runIndex, "ai_tool"), steps);
}

/** The agent's prompt, model and tools, and the tokens that it and its sub-agents used. */
export function agentAndUsage(context: Context, runIndex: number): IDataObject {
  const agent = context.parentNode;
  if (!agent || !context.runExecutionData) return {};
  const own = subRuns(context, agent.name, runIndex, MODEL);
  const tools = subRuns(context, agent.name, runIndex, "ai_tool");
  const modelOf = ({ run }: ToolRun) => {
    const options = jsonOf(run.inputOverride?.[MODEL])[0]?.options as IDataObject | undefined;
    return options?.model ?? options?.model_name;
  };
  const usage = [...own, ...tools.flatMap((tool) => runsUnder(context, tool, MODEL))].flatMap((call) =>
    jsonOf(call.run.data?.[MODEL]).map((answer) => ({
      model: modelOf(call),
      ...((answer.tokenUsage ?? answer.tokenUsageEstimate) as IDataObject),
    })),
  );
  const prompt = (jsonOf(own[0]?.run.inputOverride?.[MODEL])[0]?.messages as string[] | undefined)?.join("\n");
  const template = (agent.parameters?.options as IDataObject | undefined)?.systemMessage;
  return {
    usage,
    agent: {
      name: agent.name,
      model: own[0] && modelOf(own[0]),
      systemPrompt: prompt?.match(/^System: (.*?)(?:\nHuman: |$)/s)?.[1],
      promptTemplate: typeof template === "string" ? template.replace(/^=/, "") : undefined,
      tools: toolNodes(context, agent.name).map(({ name }) => toolName(name)),
    },
  };
}

function describeCalls(context: Context, runs: ToolRun[], steps: Step[]): IDataObject[] {
  return runs.map(({ node, run }) => {
    const { name, input, ...known } = nameAndInput(context, node, run);
    const calls = describeCalls(context, runsUnder(context, { node, run }, "ai_tool"), []);
    const position = steps.findIndex((step) => step.action.tool === name);
    const action = position < 0 ? undefined : steps.splice(position, 1)[0]?.action;
    // Agent 2 logs the arguments of LangChain's own tools under "query", whatever their names were.
    const wrapped = Object.keys(input).join() === "query";
    return {
      name,
      id: action?.toolCallId,
      input: wrapped ? (action?.toolInput ?? (typeof input.query === "object" ? input.query : input)) : input,
      // Until a tool ends, n8n shows its input in the place of its output.
      output: run.executionStatus === "success" ? jsonOf(run.data?.ai_tool) : undefined,
      status: run.error ? "error" : undefined,
      error: describe(run.error),
      startedAt: new Date(run.startTime).toISOString(),
      durationMs: run.executionTime,
      source: "runData",
      ...known,
      calls: calls.length ? calls : undefined,
    };
  });
}

/** Chosen by time: under Agent 2, a tool's `previousNodeRun` counts the tool's own runs, not the agent's. */
function subRuns(context: Context, agent: string, runIndex: number, port: string): ToolRun[] {
  const end = (run?: ITaskData) => run && run.startTime + run.executionTime;
  const after = end(endedAgentRun(context, runIndex - 1)) ?? 0;
  const until = end(endedAgentRun(context, runIndex)) ?? Number.POSITIVE_INFINITY;
  // A tool that needs a person's approval is run by the approval node.
  const approvals = toolNodes(context, agent).filter((node) => node.type.endsWith("HitlTool"));
  return runsOf(context, [agent, ...approvals.map((node) => node.name)], port, after, until);
}

/** What a sub-agent's own model or tools did for this run of it. They may start before its record does. */
function runsUnder(context: Context, { node, run }: ToolRun, port: string): ToolRun[] {
  const ends = (context.runExecutionData?.resultData.runData[node] ?? []).map(
    (one) => one.startTime + one.executionTime,
  );
  const until = run.startTime + run.executionTime;
  const after = Math.max(0, ...ends.filter((end) => end < until));
  return runsOf(context, [node], port, after, until).filter((inner) => inner.node !== node);
}

function runsOf(context: Context, callers: string[], port: string, after: number, until: number): ToolRun[] {
  return Object.entries(context.runExecutionData?.resultData.runData ?? {})
    .flatMap(([node, runs]) => runs.map((run) => ({ node, run })))
    .filter(({ run }) => run?.inputOverride?.[port] && callers.includes(run.source[0]?.previousNode ?? ""))
    .filter(({ run }) => run.startTime > after && run.startTime <= until)
    .sort((a, b) => a.run.startTime - b.run.startTime || a.run.executionIndex - b.run.executionIndex);
}

/** Agent 3 carries its earlier rounds, and the round that just ran, in the metadata that it resumes with. */
function requestedSteps(context: Context): Step[] {
  const rounds = context.executeData?.metadata?.subNodeExecutionData;
  const earlier = (rounds?.metadata as { previousRequests?: Step[] } | undefined)?.previousRequests ?? [];
  const latest = (rounds?.actions ?? []).map(({ action, nodeName }) => ({
    action: {
      tool: (action.metadata as { toolName?: string }).toolName ?? toolName(nodeName),
      toolInput: action.input,
      toolCallId: action.id,
    },
  }));
  return [...earlier, ...latest];
}

function nameAndInput(context: Context, nodeName: string, run: ITaskData) {
  const input = jsonOf(run.inputOverride?.ai_tool)[0] ?? {};
  const node = toolNodes(context, run.source[0]?.previousNode ?? "").find(({ name }) => name === nodeName);
  const { operation, method, toolDescription, description } = node?.parameters ?? {};
  const known = {
    nodeType: node?.type,
    operation: fixed(operation ?? method),
    description: fixed(toolDescription ?? description),
  };
  const { tool, ...rest } = input;
  if (tool && /mcp/i.test(node?.type ?? "")) {
    return { name: String((tool as IDataObject).name ?? tool), input: rest, ...known };
  }
  // Older versions of the LangChain tool nodes take their name from a field.
  const named = node?.type.includes("langchain") && (node.parameters?.name || node.parameters?.toolName);
  return { name: typeof named === "string" ? named : toolName(nodeName), input, ...known };
}

/** A parameter that is no expression. */
function fixed(value: unknown): string | undefined {
  return typeof value === "string" && value && !value.startsWith("=") ? value : undefined;
}

function toolNodes(context: Context, caller: string) {
  return context.getParentNodes(caller, { connectionType: "ai_tool", depth: 1, includeNodeParameters: true });
}

function toolName(nodeName: string): string {
  return nodeName.replace(/[^\w-]+/g, "_").slice(0, 64);
}

function jsonOf(outputs: (INodeExecutionData[] | null)[] | undefined): IDataObject[] {
  return (outputs?.[0] ?? []).map((item) => item.json);
}

function describe(error: { message: string; description?: string | null } | undefined): string | undefined {
  if (!error?.description || error.message.includes(error.description)) return error?.message;
  return `${error.message}: ${error.description}`;
}

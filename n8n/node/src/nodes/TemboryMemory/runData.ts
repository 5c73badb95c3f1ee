/** Reads n8n's record of the running execution, the only place that has every tool call with its true outcome. */

import type { IDataObject, INodeExecutionData, ITaskData } from "n8n-workflow";
import type { Context, Step } from "./context";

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
  return toolRuns(context, agent, runIndex).map(({ node, run }) => {
    const { name, input } = nameAndInput(context, node, run);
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
    };
  });
}

/** Chosen by time: under Agent 2, a tool's `previousNodeRun` counts the tool's own runs, not the agent's. */
function toolRuns(context: Context, agent: string, runIndex: number): ToolRun[] {
  const end = (run?: ITaskData) => run && run.startTime + run.executionTime;
  const after = end(endedAgentRun(context, runIndex - 1)) ?? 0;
  const until = end(endedAgentRun(context, runIndex)) ?? Number.POSITIVE_INFINITY;
  // A tool that needs a person's approval is run by the approval node.
  const approvals = toolNodes(context, agent).filter((node) => node.type.endsWith("HitlTool"));
  const callers = [agent, ...approvals.map((node) => node.name)];
  return Object.entries(context.runExecutionData?.resultData.runData ?? {})
    .flatMap(([node, runs]) => runs.map((run) => ({ node, run })))
    .filter(({ run }) => run?.inputOverride?.ai_tool && callers.includes(run.source[0]?.previousNode ?? ""))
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

function nameAndInput(context: Context, nodeName: string, run: ITaskData): { name: string; input: IDataObject } {
  const input = jsonOf(run.inputOverride?.ai_tool)[0] ?? {};
  const node = toolNodes(context, run.source[0]?.previousNode ?? "").find(({ name }) => name === nodeName);
  const { tool, ...rest } = input;
  if (tool && /mcp/i.test(node?.type ?? "")) {
    return { name: String((tool as IDataObject).name ?? tool), input: rest };
  }
  // Older versions of the LangChain tool nodes take their name from a field.
  const named = node?.type.includes("langchain") && (node.parameters?.name || node.parameters?.toolName);
  return { name: typeof named === "string" ? named : toolName(nodeName), input };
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

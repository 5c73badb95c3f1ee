/** A stand-in for what n8n gives a sub-node, over the run data of a captured execution. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { IDataObject, IHttpRequestOptions, INode, IRunExecutionData } from "n8n-workflow";
import type { Context } from "../src/nodes/TemboryMemory/context";
import type { AgentMemory } from "../src/nodes/TemboryMemory/memory";
import type { ChatModel } from "../src/nodes/TemboryMemory/summary";
import { TemboryMemory } from "../src/nodes/TemboryMemory/TemboryMemory.node";

export const PAIR = [
  { role: "user", content: "{}" },
  { role: "assistant", content: "ok" },
];

export class Execution {
  parameters: IDataObject = { threadId: "55", input: "Quero um corte", mode: "project", options: {} };
  credentials = { url: "https://tembory.test/", apiKey: "key" };
  items = 1;
  runIndex = 0;
  hidesRunData = false;
  model?: ChatModel;
  replies: Record<string, [number, unknown] | Error> = {
    load: [200, { id: "e1", url: "https://tembory.test/e1", messages: PAIR, visual: { save: "pending" } }],
    save: [200, { id: "e1", url: "https://tembory.test/e1", visual: { save: "saved" } }],
    summaries: [200, {}],
  };
  readonly sent: { url: string; route: string; body: IDataObject }[] = [];
  readonly log: (IDataObject | Error)[] = [];
  readonly data: IRunExecutionData;
  private readonly nodes: INode[];
  private readonly signal = new AbortController().signal;
  private readonly handlers: (() => unknown)[] = [];

  constructor(capture = "v3-three-rounds") {
    const path = join(__dirname, `../../../../tests/captures/execution-api-${capture}.json`);
    const { data, workflowData } = JSON.parse(readFileSync(path, "utf8"));
    this.data = data;
    this.nodes = workflowData.nodes;
  }

  async memory(): Promise<AgentMemory> {
    return (await new TemboryMemory().supplyData.call(this.context(), 0)).response as AgentMemory;
  }

  async answer(output = "Pronto."): Promise<void> {
    const memory = await this.memory();
    await memory.loadMemoryVariables();
    await memory.saveContext({ input: "the Agent's prompt" }, { output });
  }

  async finish(): Promise<void> {
    for (const handler of this.handlers) await handler();
  }

  bodies(route: string): IDataObject[] {
    return this.sent.filter((request) => request.route === route).map((request) => request.body);
  }

  context(): Context {
    const metadata = this.data.resultData.runData["AI Agent"]?.[0]?.metadata;
    const internals = { parentNode: this.node("AI Agent"), runExecutionData: this.data, executeData: { metadata } };
    return {
      ...(this.hidesRunData ? {} : internals),
      getNode: () => this.node("Memory"),
      getParentNodes: () => this.nodes,
      getNodeParameter: (name: string, _item: number, fallback: unknown) => this.parameters[name] ?? fallback,
      getCredentials: async () => this.credentials,
      getInputData: () => Array(this.items).fill({ json: {} }),
      getInputConnectionData: async () => this.model,
      getWorkflow: () => ({ id: "wf" }),
      getExecutionId: () => "12",
      getInstanceBaseUrl: () => "https://n8n.test/",
      getExecutionCancelSignal: () => this.signal,
      getWorkflowDataProxy: () => ({ $thisRunIndex: this.runIndex }),
      onExecutionFinish: (handler: () => unknown) => this.handlers.push(handler),
      addInputData: () => ({ index: this.log.length }),
      addOutputData: (_type: string, _index: number, data: Error | [[{ json: IDataObject }]]) =>
        this.log.push(data instanceof Error ? data : data[0][0].json),
      logger: { warn: (message: string) => this.log.push(new Error(message)) },
      helpers: { httpRequestWithAuthentication: async (_: string, sent: IHttpRequestOptions) => this.serve(sent) },
    } as unknown as Context;
  }

  node(name: string): INode {
    return this.nodes.find((node) => node.name === name) as INode;
  }

  private serve({ url, body }: IHttpRequestOptions) {
    const route = url.slice(url.lastIndexOf("/") + 1);
    this.sent.push({ url, route, body: JSON.parse(JSON.stringify(body)) });
    const reply = this.replies[route];
    if (!Array.isArray(reply)) throw reply;
    return { statusCode: reply[0], body: reply[1] };
  }
}

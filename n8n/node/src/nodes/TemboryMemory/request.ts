import type { IDataObject } from "n8n-workflow";
import type { Context } from "./context";
import { PROJECT_MODE } from "./properties";

export interface Options {
  collections?: string | string[];
  failWhenUnreachable?: boolean;
  group?: boolean;
  maxChars?: number;
  messageId?: string;
  namespace?: string;
  scope?: string;
  tags?: string | string[];
  timeout?: number;
}

/** The node's parameters, in the words of Tembory's API. */
export interface TurnRequest {
  shared: IDataObject;
  load: IDataObject;
  save: IDataObject;
  options: Options;
}

export function readRequest(context: Context, itemIndex: number): TurnRequest {
  const parameter = (name: string) => context.getNodeParameter(name, itemIndex, "") as string;
  const options = context.getNodeParameter("options", itemIndex, {}) as Options;
  const mode = parameter("mode");
  const workflowId = context.getWorkflow().id;
  const runId = context.getExecutionId();
  const shared = filled({
    threadId: parameter("threadId"),
    contactId: parameter("contactId"),
    input: parameter("input"),
    messageId: options.messageId,
    namespace: options.namespace,
    scope: options.scope,
    group: options.group,
    workflowId,
    runId,
    nodeId: (context.parentNode ?? context.getNode()).id,
    runUrl:
      workflowId && `${context.getInstanceBaseUrl().replace(/\/$/, "")}/workflow/${workflowId}/executions/${runId}`,
  });
  const settings = filled({ preset: mode === PROJECT_MODE ? undefined : mode, maxChars: options.maxChars });
  return {
    shared,
    load: filled({ settings, collections: names(options.collections) }),
    save: filled({ tags: names(options.tags) }),
    options,
  };
}

function filled(fields: IDataObject): IDataObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => (value ?? "") !== ""));
}

function names(list: string | string[] | undefined): string[] | undefined {
  const found = String(list ?? "")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  return found.length ? found : undefined;
}

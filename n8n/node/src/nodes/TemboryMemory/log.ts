import { type IDataObject, NodeOperationError } from "n8n-workflow";
import type { Reply } from "./client";
import type { Context } from "./context";

/** Not the context or the calls, which would make n8n store each of them again. */
const SHOWN = ["url", "id", "turn", "status", "visual", "findings", "warnings", "alreadyAnswered", "summary", "errors"];

/** Shows one request and its outcome in n8n's log, under this node. */
export async function logged(context: Context, entry: IDataObject, request: () => Promise<Reply>): Promise<Reply> {
  const { index } = context.addInputData("ai_memory", [[{ json: entry }]]);
  try {
    const reply = await request();
    const json = {
      action: entry.action,
      ...Object.fromEntries(SHOWN.map((name) => [name, (reply as IDataObject)[name]])),
    };
    context.addOutputData("ai_memory", index, [[{ json }]]);
    return reply;
  } catch (error) {
    context.addOutputData("ai_memory", index, nodeError(context, (error as Error).message));
    throw error;
  }
}

/** Marked as this node's own, so that n8n shows the message as it is instead of blaming the Agent. */
export function nodeError(context: Context, message: string, description?: string): NodeOperationError {
  const error = new NodeOperationError(context.getNode(), message, {
    description,
    functionality: "configuration-node",
  });
  // n8n swaps any message that names a network error code for a stock one, which would lose the address.
  error.message = message;
  return error;
}

import type { Client, Reply } from "./client";
import type { ChatMessage, Context } from "./context";
import { logged } from "./log";

export interface ChatModel {
  invoke(messages: ChatMessage[]): Promise<{ content: string | { type: string; text?: string }[] }>;
}

export async function connectedModel(context: Context): Promise<ChatModel | undefined> {
  return (await context.getInputConnectionData("ai_languageModel", 0)) as ChatModel | undefined;
}

/** Runs Tembory's prompt on the user's model. A failure shows in the log and never costs the customer a reply. */
export async function writeSummary(
  context: Context,
  client: Client,
  model: ChatModel,
  { id, messages }: NonNullable<Reply["summaryRequest"]>,
): Promise<void> {
  await logged(context, { action: "summarize" }, async () => {
    const { content } = await model.invoke(messages);
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    const text = blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
    return client.post("summaries", { id, text });
  }).catch(() => undefined);
}

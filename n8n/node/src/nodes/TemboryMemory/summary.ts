import type { Client, Reply } from "./client";
import type { ChatMessage, Context } from "./context";
import { logged } from "./log";

const MAX_ATTEMPTS = 3;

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
  first: Reply["summaryRequest"],
): Promise<void> {
  let request = first;
  // Tembory asks again when it cannot use an answer.
  for (let attempt = 0; request && attempt < MAX_ATTEMPTS; attempt++) {
    const { id, messages } = request;
    const reply: Reply | undefined = await logged(context, { action: "summarize" }, async () =>
      client.post("summaries", { id, text: await answerOf(model, messages) }),
    ).catch(() => undefined);
    request = reply?.summaryRequest;
  }
}

async function answerOf(model: ChatModel, messages: ChatMessage[]): Promise<string> {
  const { content } = await model.invoke(messages);
  if (typeof content === "string") return content;
  return content.map((block) => (block.type === "text" ? block.text : "")).join("");
}

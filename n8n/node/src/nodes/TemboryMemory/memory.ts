import type { IDataObject } from "n8n-workflow";
import type { Context } from "./context";
import { nodeError } from "./log";
import type { Answer, Turn } from "./turn";

interface LangChainMessage {
  type?: string;
  getType?(): string;
  content: string | IDataObject[];
  name?: string;
  tool_calls?: IDataObject[];
  tool_call_id?: string;
}

/** The part of LangChain's memory interface that Agent 2 and Agent 3 use. */
export function agentMemory(context: Context, turn: Turn) {
  const onlyForAgents = async (): Promise<never> => {
    throw nodeError(context, "Tembory Memory works with the AI Agent only. Read or edit a thread in its dashboard.");
  };
  return {
    memoryKeys: ["chat_history"],
    loadMemoryVariables: async () => ({ chat_history: await turn.load() }),
    saveContext: ({ input }: Answer, { output, intermediateSteps }: Answer) =>
      turn.save({ input, output, intermediateSteps }),
    chatHistory: {
      addMessages: (messages: LangChainMessage[]) =>
        turn.save({ input: messages[0]?.content, output: messages.at(-1)?.content, messages: messages.map(plain) }),
      addMessage: onlyForAgents,
      getMessages: onlyForAgents,
      clear: onlyForAgents,
    },
  };
}

export type AgentMemory = ReturnType<typeof agentMemory>;

function plain(message: LangChainMessage): IDataObject {
  const { content, name, tool_calls, tool_call_id } = message;
  return { type: message.type ?? message.getType?.(), content, name, tool_calls, tool_call_id };
}

import type { IDataObject, IExecuteData, INode, IRunExecutionData, ISupplyDataFunctions } from "n8n-workflow";

/** What n8n hands to a sub-node. The optional members are missing from older versions, or are not public interface. */
export type Context = ISupplyDataFunctions & {
  parentNode?: INode;
  runExecutionData?: IRunExecutionData;
  executeData?: IExecuteData;
  onExecutionFinish?(handler: () => unknown): void;
};

/** An entry of the Agent's `intermediateSteps`. */
export interface Step {
  action: { tool: string; toolInput?: IDataObject | string; toolCallId?: string };
}

export interface ChatMessage {
  role: string;
  content: string;
}

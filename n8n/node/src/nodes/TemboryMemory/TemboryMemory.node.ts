import type { INodeType, INodeTypeDescription, ISupplyDataFunctions, SupplyData } from "n8n-workflow";
import { CREDENTIAL } from "./client";
import { nodeError } from "./log";
import { agentMemory } from "./memory";
import { properties } from "./properties";
import { currentTurn } from "./turns";

export class TemboryMemory implements INodeType {
  description: INodeTypeDescription = {
    displayName: "Tembory Memory",
    name: "temboryMemory",
    icon: "fa:database",
    iconColor: "purple",
    group: ["transform"],
    version: 1,
    description: "Remembers messages and tool results, and shows what the agent was sent",
    defaults: { name: "Tembory Memory" },
    codex: { categories: ["AI"], subcategories: { AI: ["Memory"], Memory: ["Other memories"] } },
    credentials: [{ name: CREDENTIAL, required: true }],
    inputs: [{ type: "ai_languageModel", displayName: "Summary Model", required: false, maxConnections: 1 }],
    outputs: ["ai_memory"],
    outputNames: ["Memory"],
    properties,
  };

  async supplyData(this: ISupplyDataFunctions, itemIndex: number): Promise<SupplyData> {
    const items = this.getInputData(0, "main").length;
    if (items > 1) {
      throw nodeError(
        this,
        `The agent got ${items} items at once. Put a Loop Over Items node, with batch size 1, before it.`,
        "n8n gives every item the memory of the first, so one customer would see another's conversation.",
      );
    }
    return { response: agentMemory(this, await currentTurn(this, itemIndex)) };
  }
}

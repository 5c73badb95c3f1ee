import type { INodeProperties } from "n8n-workflow";

export const PROJECT_MODE = "project";

const options: INodeProperties[] = [
  {
    displayName: "Collections",
    name: "collections",
    type: "string",
    default: "",
    description: "Reference notes to draw on, by name, separated by commas",
  },
  {
    displayName: "Fail When Unreachable",
    name: "failWhenUnreachable",
    type: "boolean",
    default: false,
    description: "Whether to fail the run when Tembory is down, instead of answering without memory",
  },
  {
    displayName: "Group Chat",
    name: "group",
    type: "boolean",
    default: false,
    description: "Whether several contacts may share this thread",
  },
  {
    displayName: "Max Characters",
    name: "maxChars",
    type: "number",
    typeOptions: { minValue: 500 },
    default: 20000,
    description: "The longest context to send to the agent. Overrides the mode.",
  },
  {
    displayName: "Message ID",
    name: "messageId",
    type: "string",
    default: "",
    description: "The channel's ID for this message. The run stops if that message was already answered.",
  },
  {
    displayName: "Namespace",
    name: "namespace",
    type: "string",
    default: "",
    description: "Keeps apart two agents that use the same thread IDs",
  },
  {
    displayName: "Scope",
    name: "scope",
    type: "options",
    default: "thread",
    description: "What shares one memory. A thread, when given, narrows any scope.",
    options: [
      { name: "Thread", value: "thread" },
      { name: "This Agent", value: "agent" },
      { name: "This Workflow", value: "workflow" },
      { name: "This Execution", value: "run" },
      { name: "This Agent in This Execution", value: "step" },
    ],
  },
  {
    displayName: "Tags",
    name: "tags",
    type: "string",
    default: "",
    description: "Labels to filter by in the dashboard, separated by commas",
  },
  {
    displayName: "Timeout (Ms)",
    name: "timeout",
    type: "number",
    typeOptions: { minValue: 100 },
    default: 5000,
    description: "How long to wait for each answer from Tembory",
  },
];

export const properties: INodeProperties[] = [
  {
    displayName: "Thread",
    name: "threadId",
    type: "string",
    default: "={{ $json.sessionId }}",
    description: "Names the memory: a chat's session ID, a phone number, a ticket number",
  },
  {
    displayName: "Contact",
    name: "contactId",
    type: "string",
    default: "",
    description: "The customer, if they can have more than one thread",
  },
  {
    displayName: "Message",
    name: "input",
    type: "string",
    default: "={{ $json.chatInput }}",
    description: "What the customer just said. Tembory uses it to choose what to recall.",
  },
  {
    displayName: "Mode",
    name: "mode",
    type: "options",
    default: PROJECT_MODE,
    options: [
      { name: "Smart Memory (Recommended)", value: PROJECT_MODE, description: "Follows the project's settings" },
      { name: "Nano", value: "productionNano", description: "Up to 2,000 characters" },
      { name: "Economy", value: "productionEconomy", description: "Up to 4,000 characters" },
      { name: "Fast", value: "productionFast", description: "Up to 8,000 characters" },
      { name: "Balanced", value: "productionBalanced", description: "Up to 20,000 characters" },
      { name: "Diagnostic", value: "diagnostic", description: "Up to 40,000 characters" },
      { name: "Audit", value: "audit", description: "Up to 60,000 characters" },
    ],
  },
  { displayName: "Options", name: "options", type: "collection", placeholder: "Add option", default: {}, options },
];

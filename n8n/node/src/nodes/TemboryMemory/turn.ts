import type { IDataObject } from "n8n-workflow";
import { Client, Failure, type Reply } from "./client";
import type { ChatMessage, Context, Step } from "./context";
import { logged, nodeError } from "./log";
import type { TurnRequest } from "./request";
import { agentAndUsage, endedAgentRun, failureOf, toolCalls } from "./runData";
import { connectedModel, writeSummary } from "./summary";

/** What the Agent hands to its memory when it has answered. */
export interface Answer {
  input?: unknown;
  output?: unknown;
  intermediateSteps?: Step[];
  messages?: IDataObject[];
}

/** One agent turn: loaded once however often the Agent asks, and saved however it ends. */
export class Turn {
  private loading?: Promise<ChatMessage[]>;
  private id?: string;
  private body?: IDataObject;
  private settled = false;

  constructor(
    /** Agent 3 makes a new context for each model call, and only the latest knows all the rounds. */
    public context: Context,
    private readonly request: TurnRequest,
    private readonly runIndex: number,
  ) {}

  get hasEnded(): boolean {
    return endedAgentRun(this.context, this.runIndex) !== undefined;
  }

  load(): Promise<ChatMessage[]> {
    this.loading ??= this.loadOnce();
    return this.loading;
  }

  async save({ input, output, intermediateSteps, messages }: Answer): Promise<void> {
    const calls = toolCalls(this.context, this.runIndex, intermediateSteps);
    const model = await connectedModel(this.context);
    this.body = {
      input: input as string,
      output: output as string,
      ...(calls ? { toolCalls: calls } : { intermediateSteps, messages }),
      summarizer: model && "caller",
    };
    try {
      const { summaryRequest } = await logged(this.context, this.entry("save"), () => this.postSave());
      if (model && summaryRequest) await writeSummary(this.context, await this.client(), model, summaryRequest);
    } catch (error) {
      // The agent has already acted: a refusal is no reason to lose its reply as well.
      this.settled = isKind(error, "refused");
      if (!this.settled) this.failUnlessTolerated(error);
    }
  }

  /** Saves a turn that the Agent did not, because it failed, or tries again after a save that did not get through. */
  async finish(): Promise<void> {
    if (this.settled || !this.loading) return;
    this.settled = true;
    this.body ??= { error: failureOf(this.context, this.runIndex), toolCalls: toolCalls(this.context, this.runIndex) };
    this.body.summarizer = undefined;
    try {
      await this.postSave();
    } catch (error) {
      this.context.logger.warn(`Tembory Memory could not save a turn: ${(error as Error).message}`);
    }
  }

  private async loadOnce(): Promise<ChatMessage[]> {
    let reply: Reply;
    try {
      reply = await logged(this.context, this.entry("load"), () => this.post("load", this.request.load));
    } catch (error) {
      this.failUnlessTolerated(error);
      return [];
    }
    if (reply.alreadyAnswered) {
      this.settled = true;
      throw nodeError(this.context, "This message was already answered, so the agent was not run again.", reply.url);
    }
    this.id = reply.id;
    return reply.messages ?? [];
  }

  private async postSave(): Promise<Reply> {
    const reply = await this.post("save", {
      ...agentAndUsage(this.context, this.runIndex),
      ...this.request.save,
      ...this.body,
      id: this.id,
    });
    this.settled = true;
    return reply;
  }

  private async post(route: string, body: IDataObject): Promise<Reply> {
    return (await this.client()).post(route, { ...body, ...this.request.shared });
  }

  private client(): Promise<Client> {
    return Client.open(this.context, this.request.options.timeout);
  }

  private entry(action: string): IDataObject {
    return { action, ...this.request.shared };
  }

  private failUnlessTolerated(error: unknown): void {
    if (isKind(error, "unreachable") && !this.request.options.failWhenUnreachable) return;
    // With no answer yet, the agent stops before it acts and there is nothing to save later.
    this.settled ||= this.body === undefined;
    throw nodeError(this.context, (error as Error).message);
  }
}

function isKind(error: unknown, kind: Failure["kind"]): boolean {
  return error instanceof Failure && error.kind === kind;
}

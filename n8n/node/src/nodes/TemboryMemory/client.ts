import type { IDataObject, IN8nHttpFullResponse } from "n8n-workflow";
import type { ChatMessage, Context } from "./context";

export const CREDENTIAL = "temboryAdminApi";
const DEFAULT_TIMEOUT_MS = 5000;

export interface Reply {
  id?: string;
  turn?: number;
  url?: string;
  visual?: IDataObject;
  warnings?: string[];
  findings?: IDataObject[];
  messages?: ChatMessage[];
  alreadyAnswered?: boolean;
  summaryRequest?: { id: string; messages: ChatMessage[] };
}

/** `key` and `refused` need a person to mend something; `unreachable` may pass by itself. */
export class Failure extends Error {
  constructor(
    readonly kind: "key" | "refused" | "unreachable",
    message: string,
  ) {
    super(message);
  }
}

export class Client {
  private constructor(
    private readonly context: Context,
    private readonly address: string,
    private readonly timeout: number,
  ) {}

  static async open(context: Context, timeout = DEFAULT_TIMEOUT_MS): Promise<Client> {
    const { url = "", apiKey = "" } = await context.getCredentials<{ url?: string; apiKey?: string }>(CREDENTIAL);
    if (!apiKey.trim() || !/^https?:\/\/./i.test(url.trim())) {
      throw new Failure("key", "The Tembory credential needs an API key, and an address that starts with http.");
    }
    return new Client(context, url.trim().replace(/\/(api\/v1\/?)?$/, ""), timeout);
  }

  async post(route: string, body: IDataObject): Promise<Reply> {
    const { statusCode, body: answer } = await this.send(route, body);
    const fields = (answer && typeof answer === "object" ? answer : undefined) as IDataObject | undefined;
    if (statusCode < 300 && fields) return fields;
    const detail = typeof fields?.detail === "string" ? fields.detail : undefined;
    if (statusCode === 401 || statusCode === 403) {
      throw new Failure("key", `Tembory rejected the API key. ${detail ?? "Check the credential."}`);
    }
    if (detail && statusCode < 500 && statusCode !== 429) throw new Failure("refused", detail);
    const cause = detail ?? "Check that this is Tembory's own address and that it is running.";
    throw new Failure("unreachable", `${this.address} answered ${statusCode}. ${cause}`);
  }

  private async send(route: string, body: IDataObject): Promise<IN8nHttpFullResponse> {
    try {
      return await this.context.helpers.httpRequestWithAuthentication.call(this.context, CREDENTIAL, {
        method: "POST",
        url: `${this.address}/api/v1/${route}`,
        body,
        json: true,
        timeout: this.timeout,
        returnFullResponse: true,
        ignoreHttpStatusErrors: true,
        // A followed redirect turns the POST into a GET that looks like a success.
        disableFollowRedirect: true,
      });
    } catch (error) {
      throw new Failure("unreachable", `Tembory could not be reached at ${this.address}: ${(error as Error).message}`);
    }
  }
}

import type { IAuthenticateGeneric, ICredentialTestRequest, ICredentialType, INodeProperties } from "n8n-workflow";

export class TemboryAdminApi implements ICredentialType {
  name = "temboryAdminApi";
  displayName = "Tembory Admin API";

  properties: INodeProperties[] = [
    {
      displayName: "Address",
      name: "url",
      type: "string",
      default: "",
      required: true,
      placeholder: "https://tembory.example.com",
      description: "Where n8n can reach your Tembory server. Inside Docker, localhost is n8n's own container.",
    },
    {
      displayName: "API Key",
      name: "apiKey",
      type: "string",
      typeOptions: { password: true },
      default: "",
      required: true,
      description: "Create one on Tembory's API keys page, with the memory permission",
    },
  ];

  authenticate: IAuthenticateGeneric = {
    type: "generic",
    properties: { headers: { Authorization: "=Bearer {{ $credentials.apiKey.trim() }}" } },
  };

  test: ICredentialTestRequest = {
    request: {
      baseURL: "={{ $credentials.url.trim().replace(/\\/(api\\/v1\\/?)?$/, '') }}",
      url: "/api/v1/whoami",
      disableFollowRedirect: true,
    },
  };
}

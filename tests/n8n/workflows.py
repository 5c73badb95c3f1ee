"""Workflows as a user would assemble them."""

import re
import uuid

from memory.services.projects.connect import workflow_for

AI = "@n8n/n8n-nodes-langchain"
MEMORY_NODE = "n8n-nodes-tembory-admin.temboryMemory"
CREDENTIAL_KINDS = {"n8n-nodes-base.n8n": "n8nApi", f"{AI}.lmChatOpenAi": "openAiApi", f"{AI}.openAi": "openAiApi"}
TOOL_ARGUMENTS = {"check_availability": "service", "create_booking": "serviceId", "cancel_booking": "bookingId"}


class Workflow(dict):
    def node(self, name):
        return next(node for node in self["nodes"] if node["name"] == name)

    def add(self, name, kind, version, parameters=None, **fields):
        node = {"id": str(uuid.uuid4()), "name": name, "type": kind, "typeVersion": version, "position": [0, 0]}
        self["nodes"].append({**node, "parameters": parameters or {}, **fields})

    def connect(self, source, target, port="main", output=0):
        outputs = self["connections"].setdefault(source, {}).setdefault(port, [])
        outputs += [[] for _ in range(output + 1 - len(outputs))]
        outputs[output].append({"node": target, "type": port, "index": 0})


class Builder:
    def __init__(self, n8n, world, address, key):
        self.n8n, self.world, self.address, self.key = n8n, world, address, key
        self.models = {
            "openai": (
                (f"{AI}.lmChatOpenAi", 1.3, {"model": _chosen("gpt-4.1-mini"), "responsesApiEnabled": False}),
                n8n.credential("openAiApi", apiKey="k", url=f"{world.url}/v1"),
            ),
            "responses": (
                (f"{AI}.lmChatOpenAi", 1.3, {"model": _chosen("gpt-4.1-mini")}),
                n8n.credential("openAiApi", apiKey="k", url=f"{world.url}/v1"),
            ),
            "anthropic": (
                (f"{AI}.lmChatAnthropic", 1.3, {"model": _chosen("claude-sonnet-4-5")}),
                n8n.credential("anthropicApi", apiKey="k", url=world.url),
            ),
            "gemini": (
                (f"{AI}.lmChatGoogleGemini", 1, {"modelName": "models/gemini-2.5-flash"}),
                n8n.credential("googlePalmApi", apiKey="k", host=world.url),
            ),
        }

    def shipped(self, name, *, model=None, address=None, key=None, tools=True):
        """The download from the Connect page, with credentials picked and, for an agent, the salon's tools added."""
        workflow = Workflow(workflow_for(name, address or self.address))
        credentials = {
            **self.n8n.credential("httpBearerAuth", token=key or self.key),
            **self.n8n.credential("n8nApi", apiKey=self.n8n.api_key, baseUrl=f"{self.n8n.url}/api/v1"),
            **self.n8n.credential("httpHeaderAuth", name="apikey", value="k"),
            **self.n8n.credential("whatsAppApi", accessToken="k", businessAccountId="1"),
            **self.models["openai"][1],
        }
        for node in workflow["nodes"]:
            given = node["parameters"]
            if "url" in given:
                given["url"] = re.sub(
                    r"https://(evolution.example|graph.facebook).com", f"{self.world.url}/whatsapp", given["url"]
                )
            if (
                kind := given.get("genericAuthType")
                or given.get("nodeCredentialType")
                or CREDENTIAL_KINDS.get(node["type"])
            ):
                node["credentials"] = {kind: credentials[kind]}
        if model:
            workflow["nodes"].remove(workflow.node("Chat Model"))
            workflow.add("Chat Model", *self.models[model][0], credentials=self.models[model][1])
        if tools and name.startswith(("chat-agent", "whatsapp")):
            self.add_tools(workflow, "AI Agent")
        return workflow

    def blank(self):
        """A webhook whose body is the item, or holds a list of them under `items`."""
        workflow = Workflow(name="test", nodes=[], connections={}, settings={"executionOrder": "v1"})
        answer_last = {"httpMethod": "POST", "responseMode": "lastNode", "responseData": "allEntries"}
        workflow.add("Webhook", "n8n-nodes-base.webhook", 2.1, answer_last)
        as_list = {"mode": "raw", "jsonOutput": "={{ { items: $json.body.items ?? [$json.body] } }}"}
        workflow.add("List", "n8n-nodes-base.set", 3.4, as_list)
        workflow.add("Items", "n8n-nodes-base.splitOut", 1, {"fieldToSplitOut": "items"})
        workflow.connect("Webhook", "List")
        workflow.connect("List", "Items")
        return workflow

    def with_node(self, version, *, model="openai", loop=False, **memory):
        workflow = self.blank()
        self.add_agent(workflow, "AI Agent", version, model=model)
        self.add_memory(workflow, "AI Agent", **memory)
        if loop:
            workflow.add("Loop", "n8n-nodes-base.splitInBatches", 3, {"batchSize": 1})
            workflow.connect("Items", "Loop")
            workflow.connect("Loop", "AI Agent", output=1)
            workflow.connect("AI Agent", "Loop")
        else:
            workflow.connect("Items", "AI Agent")
        return workflow

    def add_agent(self, workflow, name, version, *, model="openai", text="={{ $json.chatInput }}", **options):
        options = {"systemMessage": "You book haircuts.", **options}
        workflow.add(name, f"{AI}.agent", version, {"promptType": "define", "text": text, "options": options})
        self.add_model(workflow, name, model)
        self.add_tools(workflow, name)

    def add_model(self, workflow, target, model="openai"):
        workflow.add(f"{target} model", *self.models[model][0], credentials=self.models[model][1])
        workflow.connect(f"{target} model", target, "ai_languageModel")

    def add_memory(self, workflow, agent, *, address=None, key=None, **parameters):
        credential = self.n8n.credential("temboryAdminApi", url=address or self.address, apiKey=key or self.key)
        workflow.add(f"{agent} memory", MEMORY_NODE, 1, parameters, credentials=credential)
        workflow.connect(f"{agent} memory", agent, "ai_memory")

    def add_tools(self, workflow, agent):
        """A second agent shares the nodes of the first."""
        if "Calculator" not in workflow["connections"]:
            workflow.add("Calculator", f"{AI}.toolCalculator", 1)
            for name, argument in TOOL_ARGUMENTS.items():
                body = {"parameters": [{"name": argument, "value": f"={{{{ $fromAI('{argument}', '', 'string') }}}}"}]}
                request = {"method": "POST", "url": f"{self.world.url}/shop/{name}", "sendBody": True}
                parameters = {"toolDescription": name, "bodyParameters": body, **request}
                workflow.add(name, "n8n-nodes-base.httpRequestTool", 4.2, parameters)
        for name in ("Calculator", *TOOL_ARGUMENTS):
            workflow.connect(name, agent, "ai_tool")


def _chosen(model):
    return {"__rl": True, "mode": "id", "value": model}

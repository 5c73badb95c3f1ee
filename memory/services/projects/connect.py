"""The shipped n8n workflows, addressed to this server."""

import json

from django.conf import settings

from memory.engine.values import JsonObject

WORKFLOWS = ("whatsapp-evolution", "whatsapp-cloud", "chat-agent", "chat-agent-with-history", "save-failed-executions")
_SHIPPED_ADDRESS = "http://127.0.0.1:8000"


def workflow_for(name: str, address: str) -> JsonObject:
    workflow: JsonObject = json.loads((settings.ASSETS_DIR / "n8n" / "workflows" / f"{name}.json").read_bytes())
    for parameters in (node["parameters"] for node in workflow["nodes"]):
        if parameters.get("url", "").startswith(_SHIPPED_ADDRESS):
            parameters["url"] = address + parameters["url"].removeprefix(_SHIPPED_ADDRESS)
    return workflow

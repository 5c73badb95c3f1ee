"""The JSON Schemas that several routes share."""

from memory.api.openapi import many, shape, typed
from memory.engine.requests.names import SCOPE_NEEDS
from memory.engine.settings import BLOCKS, PRESETS, Settings
from memory.engine.values import JsonObject
from memory.models.executions import SaveStatus


def _name(description: str) -> JsonObject:
    return {"oneOf": [{"type": "string", "maxLength": 255}, {"type": "integer"}], "description": description}


THREAD_NAME: JsonObject = {
    "threadId": _name("Names the memory. Also `sessionId`."),
    "contactId": _name("The end user. Also `userId`."),
    "namespace": _name("Narrows any scope."),
    "scope": typed("string", "What has one memory.", enum=list(SCOPE_NEEDS), default="thread"),
    "workflowId": _name("n8n's workflow id."),
    "nodeId": _name("n8n's node id."),
    "runId": _name("n8n's execution id. Also `executionId`."),
    "group": typed("boolean", "Allows several contacts in one thread."),
}
SETTINGS = shape(
    {name: typed("integer", default=value) for name, value in Settings().as_json().items() if type(value) is int}
    | {
        "preset": typed("string", enum=list(PRESETS)),
        "maxTokens": typed("integer?", "At 4 characters a token. The tighter of the two limits wins."),
        "blocks": shape(dict.fromkeys(BLOCKS, "boolean")),
        "semanticFallback": typed("boolean"),
        "timeZone": typed("string", "An IANA name, such as America/Sao_Paulo.", default="UTC"),
    }
)
WARNINGS = many("string", "What was ignored or mended.")
MESSAGE = shape({"role": "string", "content": "string"})
VISUAL = shape(
    {"schema": "string"}
    | dict.fromkeys(("sentToAgent", "slm", "memory", "conversation", "tools", "io", "save"), "object")
)
FINDING = shape(
    {"code": "string", "severity": "string", "message": "string", "evidence": many("object"), "fix": "string"}
)
TOOL_CALL = shape(
    {
        "name": "string",
        "input": "any",
        "output": typed("any", "As it came. Only in the audit payload."),
        "outputParsed": typed("any", "Unwrapped. Only in the audit payload."),
        "kind": typed("string", enum=["read", "side_effect"]),
        "status": typed("string", enum=["success", "error", "pending", "unknown"]),
        "error": "string?",
        "inputHash": "string",
        "facts": many(shape({"key": "string", "value": "string", "path": "string", "origin": "string"})),
        "capturedAt": "string",
        "toolTimestamp": typed("string?", "The time that the result states, or else when n8n started the call."),
        "durationMs": "integer?",
    }
)
EXECUTION = shape(
    {
        "id": "string",
        "url": typed("string", "The execution's page."),
        "turn": "integer",
        **dict.fromkeys(("threadId", "contactId", "runId", "messageId", "input", "output", "error"), "string?"),
        **dict.fromkeys(("at", "loadedAt", "savedAt"), "string?"),
        "durationMs": "integer?",
        "status": typed("string", enum=SaveStatus.values),
        "context": typed("string?", "The exact string that load returned. Not in lists."),
        "settings": typed("object?", "The settings that built it. Not in lists."),
        "manifest": typed("object?", "What went in, what stayed out and why. Not in lists."),
        "messages": many(MESSAGE),
        "tags": many("string"),
        "feedback": "object?",
        "toolCalls": many(TOOL_CALL),
        "findings": many(FINDING),
        "visual": VISUAL,
    }
)
THREAD = shape(
    {
        "url": "string",
        "scope": "string",
        **dict.fromkeys(("threadId", "namespace", "workflowId", "nodeId", "runId", "contactId", "name"), "string?"),
        **dict.fromkeys(("turns", "messageCount", "closedConversations"), "integer"),
        **dict.fromkeys(("preview", "createdAt", "lastActiveAt"), "string"),
    }
)
FILTERS: JsonObject = {
    "threadId": typed("string", "Alone, every thread that bears it. With `scope` or `namespace`, that one thread."),
    "contactId": typed("string", "Also covers the ids linked to it."),
    "tag": typed("string"),
    "finding": typed("string", "A finding's code, or `any` for any open finding."),
    "findingStatus": typed("string", "Any of open, resolved, dismissed and muted, separated by commas."),
    "tool": typed("string", "A tool's name."),
    "toolStatus": typed("string", enum=["success", "error", "pending", "unknown"]),
    "saveStatus": typed("string", enum=SaveStatus.values),
    "rating": typed("integer", enum=[1, -1]),
    "intent": typed("string"),
    "q": typed("string", "A thread, contact, run id, fact value, or words in messages. Accents are ignored."),
    "since": typed("string", "From this time on: ISO 8601, UTC unless it says otherwise."),
    "until": typed("string", "Before this time."),
    **{name: typed("string") for name in ("scope", "namespace", "workflowId", "nodeId", "runId")},
}
PAGING: JsonObject = {
    "limit": typed("integer", minimum=1, maximum=200, default=50),
    "cursor": typed("string", "From the `next` link."),
}

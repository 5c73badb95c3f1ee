"""Vector store results, brought to one shape."""

from memory.engine.values import Json, JsonObject

_LIST_KEYS = ("documents", "docs", "matches", "results")


def as_documents(value: Json) -> JsonObject | None:
    """`{"documents": [...]}` when the value is one or more retrieved documents."""
    rest: JsonObject = {}
    if isinstance(value, dict) and (key := next((key for key in _LIST_KEYS if key in value), None)):
        rest = {name: child for name, child in value.items() if name != key}
        value = value[key]
    documents = []
    for item in value if isinstance(value, list) else [value]:
        if (document := _document(item)) is None:
            return None
        documents.append(document)
    return {**rest, "documents": documents} if documents else None


def _document(item: Json) -> JsonObject | None:
    if isinstance(item, list) and len(item) == 2 and isinstance(item[1], int | float):
        item = {"document": item[0], "score": item[1]}
    if not isinstance(item, dict):
        return None
    if isinstance(inner := item.get("document"), dict):
        item = {**item, **inner}
    text = item.get("pageContent", item.get("page_content"))
    metadata = item.get("metadata")
    inherited = metadata if isinstance(metadata, dict) else {}
    if text is None and "metadata" in item and ("score" in item or "similarity" in item):
        text = item.get("content", item.get("text"))
        if text is None and "text" in inherited:  # Pinecone keeps the text among the metadata.
            text, metadata = inherited["text"], {key: child for key, child in inherited.items() if key != "text"}
    if text is None:
        return None
    document = {
        "pageContent": text,
        "metadata": metadata,
        "id": item.get("id", inherited.get("id")),
        "source": item.get("source", inherited.get("source")),
        "score": item.get("score", item.get("similarity", inherited.get("score"))),
    }
    return {key: child for key, child in document.items() if child is not None}

from urllib.parse import urlencode

from memory.models.findings import Finding

# Each takes an id that the server makes, or a file.
NOT_AS_IT_IS = {"rate_reply", "hand_in_summary", "add_case", "import_history"}


def test_every_operation_works_as_the_reference_fills_it_in_and_raises_no_finding(api, client):
    """The reference groups operations by tag, and sends each parameter's example or else its default."""
    paths = client.get("/api/schema").json()["paths"]
    listed = [(path, method, operation) for path, methods in paths.items() for method, operation in methods.items()]
    tags, refused, sent = [operation["tags"] for *_, operation in listed], {}, 0
    for path, method, operation in sorted(listed, key=lambda entry: tags.index(entry[2]["tags"])):
        given = {"path": {}, "query": {}}
        for parameter in operation["parameters"]:
            if (value := parameter.get("example", parameter["schema"].get("default"))) is not None:
                given[parameter["in"]][parameter["name"]] = value
        needed = {parameter["name"] for parameter in operation["parameters"] if parameter["in"] == "path"}
        if operation["operationId"] in NOT_AS_IT_IS or (needed - given["path"].keys()) & {"id", "note_id"}:
            continue
        address = f"{path.format(**given['path']).removeprefix('/api/v1/')}?{urlencode(given['query'])}"
        bodies = [media["example"] for media in operation.get("requestBody", {}).get("content", {}).values()]
        response, sent = api.request(method, address, *bodies), sent + 1
        if response.status_code >= 300:
            refused[operation["operationId"]] = response.json()["detail"]
    assert (refused, sent > 30) == ({}, True)
    assert not Finding.objects.exists()

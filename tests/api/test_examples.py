from memory.models.findings import Finding


def test_the_examples_of_the_schema_work_in_order_and_raise_no_finding(api, client):
    sent = {}
    for path, operations in client.get("/api/schema").json()["paths"].items():
        body = operations.get("post", {}).get("requestBody", {}).get("content", {}).get("application/json", {})
        if "example" in body and "{" not in path:
            sent[path] = api.post(path.removeprefix("/api/v1/"), body["example"]).status_code
    assert set(sent.values()) == {200} and len(sent) >= 5, sent
    assert not Finding.objects.exists()

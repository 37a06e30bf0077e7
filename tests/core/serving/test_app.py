"""The server's routes in this process, with a checker whose answers a test can foresee."""

import asyncio
import json
import threading

import httpx
import jsonschema
import pytest

from tests.core.checking.commands import LiteralBackend, literal_model

pytest.importorskip("fastapi")
from allennlp_coverage.serving import _app

ROW = {
    "source": ["😀 Hello there.\n\n😀 The bank shuts at 5.", {"name": "Tea", "price": 3}],
    "text": "Hi! 😀😀 The bank shuts at 6 [1]. The bank shuts at 5 [7].",
    "question": "When?",
}


class Held(LiteralBackend):
    """It answers only once it is released, and fails on the word "boom"."""

    def __init__(self):
        super().__init__()
        self.started, self.released = threading.Event(), threading.Event()

    def predict(self, rows):
        self.started.set()
        assert self.released.wait(20)
        if any("boom" in row.hypothesis for row in rows):
            raise RuntimeError("boom")
        return super().predict(rows)


def with_client(use, model=None):
    async def main():
        app = _app.make_app(model or literal_model())
        transport = httpx.ASGITransport(app, raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
            return await use(client)

    return asyncio.run(main())


def post(body, **params):
    content = json.dumps(body) if isinstance(body, (dict, list)) else body
    return with_client(lambda client: client.post("/check", content=content, params=params))


def test_a_row_and_a_list_get_pythons_results():
    model = literal_model()
    assert post(ROW).json() == model.check(**ROW)
    options = {"threshold": 0.999, "evidence": "all"}
    assert post(ROW, **options).json() == model.check(**ROW, **options)
    rows = [ROW | {"id": n, "text": f"It shuts at {n}. \ud83d", "tag": "a"} for n in range(40)]
    rows[3]["text"] = ""
    assert post(rows).json() == model.check_many(rows)
    assert post([]).json() == []


def test_offsets_in_utf16_give_javascripts_slices():
    def sliced(text, offsets):
        return text.encode("utf-16-le")[2 * offsets[0] : 2 * offsets[1]].decode("utf-16-le")

    _, wrong, right = post(ROW, offsets="utf-16").json()["claims"]
    for each in (wrong, right, *wrong["citations"], *right["citations"]):
        assert sliced(ROW["text"], each["offsets"]) == each["text"]
    (evidence,) = right["evidence"]
    assert sliced(ROW["source"][0], evidence["offsets"]) == "😀 The bank shuts at 5."
    ((start, end),) = post(ROW).json()["claims"][1]["spans"]
    assert [sliced(ROW["text"], each) for each in wrong["spans"]] == [ROW["text"][start:end]]


def test_a_string_is_never_a_path(tmp_path):
    (source := tmp_path / "source.txt").write_text("Tea is hot.")
    (table := tmp_path / "rows.jsonl").write_text(json.dumps(ROW))
    for given in (str(source), [str(source)], source.as_uri()):
        assert post({"source": given, "text": "Tea is hot."}).json()["verdict"] == "unsupported"
    for body in (json.dumps(str(table)), [str(table)]):
        assert "expected an object" in post(body).json()["detail"]


async def endless():
    while True:
        yield b" " * 2**20


@pytest.mark.parametrize(
    ("body", "params", "status", "cause"),
    [
        ("{'source': 1}", {}, 400, "not JSON"),
        (b"\xff", {}, 400, "not JSON"),
        ("[" * 100_000, {}, 400, "not JSON"),
        (b" " * (_app.MAX_BYTES + 1), {}, 413, "32,000,000 bytes"),
        (endless(), {}, 413, "32,000,000 bytes"),
        ([ROW] * 1001, {}, 413, "1,000 rows"),
        ({"text": "Tea."}, {}, 422, "expected the source"),
        (ROW | {"text": " "}, {}, 422, "the text is empty"),
        (ROW, {"threshold": 2}, 422, "from 0 to 1"),
        (ROW, {"offsets": "bytes"}, 422, "offsets: "),
    ],
    ids=range(10),
)
def test_a_bad_request_gets_its_status_and_its_cause(body, params, status, cause):
    response = post(body, **params)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def behind_a_first(rows, monkeypatch):
    """The responses to rows that wait while another is checked, and the sizes of all batches."""
    model, sizes = literal_model(backend := Held()), []
    findings, documents, read = model.checker.findings, _app._documents, []
    model.checker.findings = lambda some, *more: sizes.append(len(some)) or findings(some, *more)
    monkeypatch.setattr(_app, "_documents", lambda own: read.append(own) or documents(own))

    async def use(client):
        tasks = [asyncio.create_task(client.post("/check", json=ROW))]
        await asyncio.to_thread(backend.started.wait)
        tasks += [asyncio.create_task(client.post("/check", json=row)) for row in rows]
        while len(read) + sum(each.done() for each in tasks) < len(tasks):
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.3)
        assert (await client.get("/health")).json() == {"status": "ready", "checker": "literal"}
        backend.released.set()
        return [*await asyncio.gather(*tasks), await client.post("/check", json=ROW)]

    return with_client(use, model)[1:], sizes


def test_waiting_requests_share_batches_and_each_gets_its_own_result(monkeypatch):
    rows = [ROW | {"text": f"The bank shuts at {n}."} for n in range(20)]
    responses, sizes = behind_a_first(rows, monkeypatch)
    assert [each.json() for each in responses] == literal_model().check_many([*rows, ROW])
    assert sizes == [1, 16, 4, 1]


def test_a_fault_fails_its_own_request_alone(monkeypatch):
    responses, _ = behind_a_first([ROW, ROW | {"text": "The bank goes boom."}, ROW], monkeypatch)
    assert [each.status_code for each in responses] == [200, 500, 200, 200]


@pytest.mark.parametrize(
    ("limit", "size"), [("MAX_WAITING_ROWS", 3), ("MAX_WAITING_BYTES", 3 * 190)]
)
def test_a_full_queue_refuses_at_once_and_empties_again(monkeypatch, limit, size):
    monkeypatch.setattr(_app, limit, size)
    (*waiting, later), _ = behind_a_first([ROW] * 4, monkeypatch)
    assert sorted(each.status_code for each in waiting) == [200, 200, 503, 503]
    assert later.status_code == 200


def test_the_schema_describes_every_key_of_real_results():
    api = with_client(lambda client: client.get("/openapi.json")).json()
    route = api["paths"]["/check"]["post"]
    rows = [ROW, ROW | {"id": 1, "text": ""}, ROW | {"text": "```python\nx = 1\n```"}]
    results = post(rows).json()
    for value, part in ((rows, route["requestBody"]), (results, route["responses"]["200"])):
        schema = part["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": api["components"]})
    schemas = api["components"]["schemas"]
    assert {key for each in results for key in each} == schemas["Result"]["properties"].keys()
    assert all(key["description"] for own in schemas.values() for key in own["properties"].values())

"""The routes, and the limits of what the server takes in."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated, Any, Literal, Optional, Union

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from allennlp_coverage.checking.checker import check_options
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.common.version import __version__
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.serving._schema import Health, Refusal, Result, Row
from allennlp_coverage.serving.batching import Batcher, Options
from allennlp_coverage.serving.offsets import count_in_utf16

# The limits of one request.
MAX_BYTES = 32_000_000
MAX_ROWS = 1000
# The limits of all unanswered requests together.
MAX_WAITING_BYTES = 128_000_000
MAX_WAITING_ROWS = 2000

_REFUSALS: dict[Union[int, str], dict[str, Any]] = {
    400: {"model": Refusal, "description": "The body is not JSON."},
    413: {"model": Refusal, "description": f"Over {MAX_BYTES:,} bytes or {MAX_ROWS:,} rows."},
    422: {"model": Refusal, "description": "An option is wrong, or no row can be checked."},
    503: {"model": Refusal, "description": "The queue is full."},
}


class _Room:
    """A limit on the bytes, or on the rows, that the waiting requests hold together."""

    def __init__(self, size: int) -> None:
        self._free = size

    @contextmanager
    def taken(self, amount: int) -> Iterator[None]:
        """Holds this amount within the block. The request is refused if so much is not free."""
        if amount > self._free:
            raise HTTPException(503, "The queue is full. Try again soon.", {"Retry-After": "1"})
        self._free -= amount
        try:
            yield
        finally:
            self._free += amount


def make_app(model: Model) -> FastAPI:
    """The application that serves a model's `check`."""
    # FastAPI's own pages would load their scripts from another host.
    app = FastAPI(title="allennlp-coverage", version=__version__, docs_url=None, redoc_url=None)
    app.add_exception_handler(InputError, _refused)
    app.add_exception_handler(RequestValidationError, _refused)
    app.add_exception_handler(ClientDisconnect, _refused)
    batcher = Batcher(model.checker)
    room_for_bytes, room_for_rows = _Room(MAX_WAITING_BYTES), _Room(MAX_WAITING_ROWS)

    @app.get("/health", response_model=Health)
    async def health() -> Response:
        return _json({"status": "ready", "checker": model.name})

    @app.post(
        "/check",
        response_model=Union[Result, list[Result]],
        responses=_REFUSALS,
        openapi_extra={"requestBody": _described_body()},
    )
    async def check(
        request: Request,
        threshold: Annotated[
            Optional[float], Query(description="The least support that passes.")
        ] = None,
        evidence: Annotated[
            Union[int, Literal["all"]], Query(description="The most passages for a claim.")
        ] = DEFAULT_EVIDENCE,
        offsets: Annotated[
            Literal["characters", "utf-16"], Query(description="What offsets count.")
        ] = "characters",
    ) -> Response:
        """Whether sources support each claim of a text. A list of rows gets a list of results."""
        check_options(evidence, threshold)
        with ExitStack() as held:
            body = await asyncio.to_thread(_parsed, await _body(request, room_for_bytes, held))
            is_list = isinstance(body, list)
            rows = body if is_list else [body]
            if len(rows) > MAX_ROWS:
                raise HTTPException(413, f"There are over {MAX_ROWS:,} rows, which is the limit.")
            held.enter_context(room_for_rows.taken(len(rows)))
            documents = await asyncio.to_thread(_documents, rows)
            results = await batcher.check(documents, Options(evidence, threshold))
            return await asyncio.to_thread(_response, results, is_list, offsets)

    return app


async def _body(request: Request, room: _Room, held: ExitStack) -> bytes:
    """Reads a request's body. Each block takes `room` as it arrives, until `held` is closed."""
    too_long = HTTPException(413, f"The body has over {MAX_BYTES:,} bytes, which is the limit.")
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_long
    body = bytearray()
    async for block in request.stream():
        held.enter_context(room.taken(len(block)))
        body += block
        if len(body) > MAX_BYTES:
            raise too_long
    return bytes(body)


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON: {error}") from None


def _documents(rows: list[Any]) -> list[Document]:
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, dict):  # The reader would take a string for a table's path.
            raise InputError(f"row {number}: expected an object, but found {excerpt(row)}.")
    return list(DocumentReader(labelled=False).read(rows))


def _response(results: list[CheckedText], is_list: bool, offsets: str) -> Response:
    """The results as JSON. A bad row is refused if it came alone, and not in a list."""
    if offsets == "utf-16":
        for result in results:
            count_in_utf16(result)
    if is_list:
        return _json(results)
    if "error" in results[0]:
        raise InputError(results[0]["error"])
    return _json(results[0])


def _refused(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # A fault's `loc` is a pair such as ("query", "threshold").
        causes = (f"{fault['loc'][1]}: {fault['msg']}." for fault in error.errors())
        return _json({"detail": " ".join(causes)}, 422)
    return _json({"detail": str(error)}, 422)


def _json(content: object, status: int = 200) -> Response:
    """A response of JSON. It is ASCII, since JavaScript may have cut a character in half."""
    return Response(json.dumps(content), status, media_type="application/json")


def _described_body() -> dict[str, Any]:
    """The OpenAPI description of a request's body. FastAPI has none, since we read it ourselves."""
    row = Row.model_json_schema()
    schema = {"anyOf": [row, {"type": "array", "items": row, "maxItems": MAX_ROWS}]}
    return {"required": True, "content": {"application/json": {"schema": schema}}}

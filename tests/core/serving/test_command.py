"""`allennlp-coverage serve` as a process, with a tiny trained checker."""

import json
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

import allennlp_coverage
from tests.manual.blocks import blocks
from tests.tiny_deberta import random_head

pytest.importorskip("fastapi")

ROWS = [{"source": f"The bank shut in {n}.", "text": f"It shut in {n % 7}."} for n in range(96)]


@pytest.fixture(scope="module")
def file(tiny_deberta, tmp_path_factory):
    path = tmp_path_factory.mktemp("checker") / "checker.json"
    random_head(tiny_deberta).save(path)
    return path


@contextmanager
def serving(file):
    """Starts a server, and gives its process and the address that it has chosen."""
    command = [sys.executable, "-m", "allennlp_coverage", "serve", file, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=-1, text=True) as process:
        found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in process.stderr)
        try:
            yield process, next(filter(None, found))[0]
        finally:
            process.kill()


@pytest.fixture(scope="module")
def address(file):
    """The address of a server that the tests share."""
    with serving(file) as (_, address):
        yield address


@pytest.fixture
def own_server(file):
    """A server that its test may stop."""
    with serving(file) as server:
        yield server


def test_32_clients_get_pythons_results(address, file):
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        assert client.get("/health").json()["status"] == "ready"
        with ThreadPoolExecutor(32) as pool:
            results = list(pool.map(lambda row: client.post("/check", json=row).json(), ROWS))
    assert results == allennlp_coverage.load(file).check_many(ROWS)


def test_a_signal_lets_a_running_request_finish(own_server):
    process, address = own_server
    body = json.dumps(ROWS).encode()
    head = f"POST /check HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", httpx.URL(address).port), 60) as connection:
        connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in connection.recv(1000)
        process.terminate()
        assert any("Shutting down" in line for line in process.stderr)
        connection.sendall(body)
        answer = connection.makefile("rb").read()
    assert len(json.loads(answer.partition(b"\r\n\r\n")[2])) == len(ROWS)
    assert any("Finished server process" in line for line in process.stderr)


@pytest.mark.skipif(not shutil.which("node"), reason="It needs Node.js.")
def test_the_manuals_fetch_example(address):
    (example,) = blocks("docs/serve.md", "js")
    program = example.replace("http://127.0.0.1:8000", address)
    printed = subprocess.check_output(["node", "--input-type=module", "-e", program], text=True)
    assert "Refunds go to your card." in printed

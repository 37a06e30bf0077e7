"""What comes from the Hub or a folder runs no code, and a refusal names its cause."""

import hashlib
import os
import pickle
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests
import torch
import transformers
from huggingface_hub import constants, file_download

import allennlp_coverage
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.hub import download_file
from allennlp_coverage.modules.transformer_embedder import TransformerWordsEmbedder
from tests.helpers import allennlp, build, cross_encoder_config, esim_config, train
from tests.study.bench import Bench
from tests.test_pretrained import assert_as_hugging_face
from tests.tiny_transformers import relabelled

LOADERS = [allennlp_coverage.load, TransformerWordsEmbedder]


class Hub(BaseHTTPRequestHandler):
    """`models` has a folder for each name and revision. Those of `gated` and `private` are shut."""

    def do_HEAD(self):
        name, _, rest = self.path[1:].partition("/resolve/")
        revision, _, file = rest.replace("%2F", "/").rpartition("/")
        models, may = self.server.models, self.headers["Authorization"] == "Bearer made-up"
        commits = {hashlib.sha1(each.encode()).hexdigest(): each for _, each in models}
        revision = commits.get(revision, revision)
        path, status, fault = Path(models.get((name, revision), "/nowhere"), file), 200, ""
        if name.startswith("gated") and not may:
            status, fault = 403, "GatedRepo"
        elif name not in dict(models.keys()) or (name.startswith("private") and not may):
            status, fault = 401, "RepoNotFound"
        elif not path.is_file():
            status, fault = 404, "EntryNotFound" if path.parent.exists() else "RevisionNotFound"
        body = b"" if fault else path.read_bytes()
        self.send_response(status)
        self.send_header("X-Error-Code", fault)
        self.send_header("X-Repo-Commit", hashlib.sha1(revision.encode()).hexdigest())
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The models of a Hub on the loopback address. No request may go anywhere else."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.models, address = {}, f"http://127.0.0.1:{server.server_port}"
    template = f"{address}/%s/resolve/{{revision}}/{{filename}}"
    send, strays = requests.adapters.HTTPAdapter.send, []

    def send_here_only(adapter, request, **options):
        if not request.url.startswith(f"{address}/"):
            strays.append(request.url)
            raise RuntimeError(f"{request.url} is not on the test's server.")
        return send(adapter, request, **options)

    for module, name, value in (
        (requests.adapters.HTTPAdapter, "send", send_here_only),
        (constants, "HUGGINGFACE_CO_URL_TEMPLATE", template % "{repo_id}"),
        (file_download, "HUGGINGFACE_CO_URL_TEMPLATE", template % "{repo_id}"),
        (constants, "HF_TOKEN_PATH", str(tmp_path / "no-token")),
        (constants, "HF_HUB_CACHE", str(tmp_path / "cache")),
        (constants, "HUGGINGFACE_HUB_CACHE", str(tmp_path / "cache")),
        (transformers.utils.hub, "HUGGINGFACE_CO_PREFIX", template % "{model_id}"),
        (transformers.utils.hub, "TRANSFORMERS_CACHE", str(tmp_path / "cache")),
        (transformers.modeling_utils, "auto_conversion", lambda *a, **k: strays.append("convert")),
    ):
        monkeypatch.setattr(module, name, value, raising=False)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server.models
    server.shutdown()
    server.server_close()
    assert not strays


def pickled(source, folder, **options):
    """A copy that has pytorch_model.bin alone."""
    weights = transformers.AutoModelForSequenceClassification.from_pretrained(source).state_dict()
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(weights, folder / "pytorch_model.bin", **options)
    return folder


def download_config(name):
    return download_file(name, "config.json")


@pytest.mark.parametrize("load", [*LOADERS, download_config])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gated/a", "gated.*HF_TOKEN"),
        ("private/a", "private.*HF_TOKEN"),
        ("open/a@v9", "open/a@v9 names no branch, tag or commit"),
    ],
)
def test_a_refusal_names_its_cause(name, cause, load, hub, classifiers):
    hub[name.partition("@")[0], "main"] = classifiers["bert"]
    with pytest.raises(InputError, match=cause):
        load(name)


@pytest.mark.parametrize("load", [*LOADERS, download_config])
def test_offline_the_variable_and_the_cache_are_named(load, hub, monkeypatch, tmp_path):
    def refuse(*arguments, **options):
        raise requests.ConnectionError

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", refuse)
    monkeypatch.setattr("time.sleep", lambda _: None)  # The library waits between its tries.
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(InputError, match="HF_HUB_OFFLINE") as error:
        load("open/a")
    assert str(tmp_path / "cache") in str(error.value)
    assert "HF_TOKEN" not in str(error.value)


def test_one_file_is_fetched_and_fetched_again_if_it_is_damaged(hub, classifiers):
    hub["open/a", "v1"] = folder = Path(classifiers["bert"])
    download_config("open/a@v1").write_text("cut")
    assert download_config("open/a@v1").read_bytes() == (folder / "config.json").read_bytes()
    assert download_config(str(folder)) == folder / "config.json"
    for name in ("open/a@v1", str(folder)):
        with pytest.raises(InputError, match=r"has no file none\.bin"):
            download_file(name, "none.bin")


@pytest.mark.parametrize("name", ["gated/a", "private/a"])
def test_a_token_opens_a_model(name, hub, classifiers, monkeypatch, tmp_path):
    hub[name, "main"] = classifiers["bert"]
    monkeypatch.setenv("HF_TOKEN", "made-up")
    model = allennlp_coverage.load(name)
    assert_as_hugging_face(model, classifiers["bert"])
    model.model.save_files(tmp_path)
    assert not any(b"made-up" in each.read_bytes() for each in tmp_path.glob("packed/*/*"))


@pytest.mark.parametrize("revision", ["v1.0", "refs/pr/2"])
def test_a_revision_is_pinned(revision, hub, classifiers):
    hub |= {("open/a", "main"): classifiers["roberta"], ("open/a", revision): classifiers["bert"]}
    assert_as_hugging_face(allennlp_coverage.load("open/a"), classifiers["roberta"])
    assert_as_hugging_face(allennlp_coverage.load(f"open/a@{revision}"), classifiers["bert"])
    model, _, _ = build(cross_encoder_config(f"open/a@{revision}"))
    assert model.classifier.config.model_type == "bert"
    with pytest.raises(InputError, match="is a folder, so it has no revision"):
        TransformerWordsEmbedder(f"{classifiers['bert']}@{revision}")


def test_a_study_and_pack_take_a_revision(hub, classifiers, tmp_path):
    half = tmp_path / "half"  # What is packed must not take the precision that this config names.
    hub["open/a", "v1"] = relabelled(classifiers["bert"], half, "cen", torch_dtype="float16")
    bench = Bench(tmp_path)
    bench.study["variants"] = [{"name": "plain", "pretrained": "open/a@v1"}]
    assert bench.run() == 0

    config = esim_config(transformer={"name": "open/a@v1", "dim": 8}, reader={"max_instances": 4})
    archive, packed = train(config, tmp_path / "esim"), tmp_path / "packed.tar.gz"
    expected = allennlp_coverage.load(archive).predict(premise="a b", hypothesis="b")
    allennlp("pack", archive, "--output-file", packed)
    hub.clear()
    assert allennlp_coverage.load(packed).predict(premise="a b", hypothesis="b") == expected


@pytest.mark.parametrize("zipped", [True, False])
def test_pickled_weights_load_and_no_service_converts_them(zipped, hub, classifiers, tmp_path):
    options = {"_use_new_zipfile_serialization": zipped}
    hub["open/a", "main"] = pickled(classifiers["bert"], tmp_path / "a", **options)
    assert_as_hugging_face(allennlp_coverage.load("open/a"), classifiers["bert"])


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("load", LOADERS)
@pytest.mark.parametrize("form", ["zip", "legacy", "bare", "script"])
def test_no_code_in_the_weights_is_run(form, load, hub, classifiers, tmp_path):
    folder = hub["open/a", "main"] = pickled(classifiers["bert"], tmp_path / "a")
    path, code = folder / "pytorch_model.bin", {"weight": MakesFolder(tmp_path / "ran")}
    if form == "script":
        torch.jit.trace(torch.nn.Linear(1, 1), torch.ones(1)).save(str(path))
    elif form == "bare":
        path.write_bytes(pickle.dumps(code, protocol=2))
    else:
        torch.save(code, path, _use_new_zipfile_serialization=form == "zip")
    for name in (str(folder), "open/a"):
        with pytest.raises(InputError, match="never run"):
            load(name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("load", LOADERS)
def test_no_code_in_a_pickled_vocabulary_is_run(load, classifiers, tmp_path):
    folder = shutil.copytree(classifiers["bert"], tmp_path / "a")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "TransfoXLTokenizer"}')
    (folder / "vocab.pkl").write_bytes(pickle.dumps(MakesFolder(tmp_path / "ran")))
    with pytest.raises(InputError, match="cannot be loaded"):
        load(str(folder))
    assert not (tmp_path / "ran").exists()

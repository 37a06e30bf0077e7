"""The commands `prepare` and `serve`."""

from argparse import Namespace

from allennlp_coverage.commands.inputs import load_for_command
from allennlp_coverage.common.installation import cache_folder, require
from allennlp_coverage.runtime.model import Model


def prepare(given: Namespace) -> None:
    _ready(given.archive)
    print(f"{given.archive} is ready. What is built for a checker is kept in {cache_folder()}.")


def serve(given: Namespace) -> None:
    for module in ("fastapi", "uvicorn"):
        require(module, "The server", "'allennlp-coverage[serve]'")
    import uvicorn

    from allennlp_coverage.serving._app import make_app

    uvicorn.run(make_app(_ready(given.archive)), host=given.host, port=given.port)


def _ready(name: str) -> Model:
    """A first check shows that the model can give one."""
    model = load_for_command(name)
    model.check(source="It works.", text="It works.")
    return model

"""The commands `prepare` and `serve`."""

from argparse import Namespace

from allennlp_coverage.commands.inputs import load_for_command
from allennlp_coverage.common.installation import cache_folder, require
from allennlp_coverage.runtime.model import Model


def prepare(arguments: Namespace) -> None:
    """Runs `prepare`, which downloads and builds a checker's model ahead of its first use."""
    _ready(arguments.archive)
    print(f"{arguments.archive} is ready. What is built for a checker is kept in {cache_folder()}.")


def serve(arguments: Namespace) -> None:
    """Runs `serve`, which answers checks over HTTP until it is stopped."""
    for module in ("fastapi", "uvicorn"):
        require(module, "The server", "'allennlp-coverage[serve]'")
    import uvicorn

    from allennlp_coverage.serving._app import make_app

    uvicorn.run(make_app(_ready(arguments.archive)), host=arguments.host, port=arguments.port)


def _ready(name: str) -> Model:
    """Loads the model, and checks one text to show that it works."""
    model = load_for_command(name)
    model.check(source="It works.", text="It works.")
    return model

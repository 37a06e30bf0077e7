"""The process that exports a shipped checker's model into the cache."""

import sys
from pathlib import Path

from allennlp_coverage.commands.launcher import describe
from allennlp_coverage.common.installation import import_plugin
from allennlp_coverage.loading import load


def main() -> None:
    """
    Exports the model that the first argument names into the folder that the second names.

    Unlike the command `export`, it loads none of the plugins that the working folder names.
    """
    model, folder = sys.argv[1:]
    try:
        import_plugin()
        from allennlp_coverage.archives.export import export  # It needs AllenNLP.

        export(load(model), Path(folder), int8=True)
    except Exception as error:
        sys.exit(f"error: {describe(error)}")

"""Lets `python -m allennlp_coverage` run the command line."""

from allennlp_coverage.commands.launcher import main

if __name__ == "__main__":
    main()

"""Writes the lower-case word vectors of a spaCy pipeline in GloVe's text format."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from spacy.vocab import Vocab

from allennlp_coverage.common.files import whole_file


def lines(vocab: Vocab) -> Iterator[str]:
    """A word takes the vector of its lower-case form, or else of its first other form."""
    chosen: dict[str, int] = {}
    for key, row in vocab.vectors.key2row.items():
        if key not in vocab.strings:
            continue
        form = vocab.strings[key]
        if form.split() == [form] and (form.islower() or form.lower() not in chosen):
            chosen[form.lower()] = row
    for word in sorted(chosen, key=chosen.__getitem__):
        numbers = " ".join(f"{each:.5g}" for each in vocab.vectors.data[chosen[word]].tolist())
        yield f"{word} {numbers}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vocab", type=Path, help="the pipeline's folder named vocab")
    parser.add_argument("output", type=Path, help="a file that does not exist yet")
    options = parser.parse_args()
    if not (options.vocab / "vectors").is_file():
        parser.error(f"{options.vocab} holds no file named vectors.")
    if options.output.exists():
        parser.error(f"{options.output} exists already.")
    with whole_file(options.output) as file:
        file.writelines(line.encode() for line in lines(Vocab().from_disk(options.vocab)))


if __name__ == "__main__":
    main()

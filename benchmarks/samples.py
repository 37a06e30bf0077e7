"""Draws labelled rows of each set that scores the cross-encoders, into data/samples/."""

import json
from itertools import product
from pathlib import Path

from allennlp_coverage.data.readers import NliReader

FILES = {
    "multinli": "multinli_1.0_dev_matched.jsonl.gz",
    "snli": "snli_1.0_test.jsonl.gz",
    "glockner": "glockner.jsonl",
    "sick": "SICK_test_annotated.txt",
}
SUFFIXES = {2000: "", 500: "_500"}


def main() -> None:
    Path("data/samples").mkdir(exist_ok=True)
    for (name, file), (size, suffix) in product(FILES.items(), SUFFIXES.items()):
        with open(f"data/samples/{name}{suffix}.jsonl", "w") as output:
            for row in NliReader(sample=size).read_rows(f"data/nli/{file}"):
                values = row._asdict()
                kept = {key: values[key] for key in ("id", "premise", "hypothesis", "label")}
                print(json.dumps(kept), file=output)


if __name__ == "__main__":
    main()

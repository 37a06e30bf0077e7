"""Draws 2,000 labelled rows of each set that scores the cross-encoders, into data/samples/."""

import json
from pathlib import Path

from allennlp_coverage.data.readers.nli_reader import NliReader

FILES = {
    "multinli": "multinli_1.0_dev_matched.jsonl.gz",
    "snli": "snli_1.0_test.jsonl.gz",
    "glockner": "glockner.jsonl",
    "sick": "SICK_test_annotated.txt",
}


def main() -> None:
    Path("data/samples").mkdir(exist_ok=True)
    for name, file in FILES.items():
        with open(f"data/samples/{name}.jsonl", "w") as output:
            for row in NliReader(sample=2000).read_rows(f"data/nli/{file}"):
                values = row._asdict()
                kept = {key: values[key] for key in ("id", "premise", "hypothesis", "label")}
                print(json.dumps(kept), file=output)


if __name__ == "__main__":
    main()

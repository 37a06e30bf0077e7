"""Splits a random tenth off the training files of RTE and MRPC, into data/held_out/."""

import random
from pathlib import Path

# Each file, with the lines of its header.
FILES = {"rte": ("rte_train.tsv", 1), "mrpc": ("msr_paraphrase_train.txt", 0)}


def main() -> None:
    Path("data/held_out").mkdir(exist_ok=True)
    for name, (file, top) in FILES.items():
        lines = Path("data/pairs", file).read_text("utf-8-sig").rstrip("\n").split("\n")
        header, rows = lines[:top], lines[top:]
        random.Random(1).shuffle(rows)
        tenth = len(rows) // 10
        for part, chosen in (("dev", rows[:tenth]), ("train", rows[tenth:])):
            text = "\n".join([*header, *chosen]) + "\n"
            Path(f"data/held_out/{name}_{part}.tsv").write_text(text, "utf-8")


if __name__ == "__main__":
    main()

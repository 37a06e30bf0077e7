"""Prints the demo's test score and one prediction for each gold label: show_results.py FOLDER"""

import json
import sys
from pathlib import Path
from typing import Any


def show(prediction: dict[str, Any]) -> None:
    label, coverage = prediction["label"], prediction["coverage"]
    print()
    for name in ("premise", "hypothesis"):
        words = [
            each["word"] if each["features"]["same_word"] else f"[{each['word']}]"
            for each in coverage[name]
        ]
        print(f"  {name + ':':<12}{' '.join(words)}")
    probability = prediction["probabilities"][label]
    print(f"  {'answer:':<12}{label} (p = {probability:.2f}; gold: {prediction['gold_label']})")


def main(folder: Path) -> None:
    metrics = json.loads((folder / "test_metrics.json").read_text())
    print(
        f"\nAccuracy on {metrics['count']} generated, model-labelled pairs with unseen words: "
        f"{metrics['accuracy']:.1%} (the commonest label gives {metrics['majority_accuracy']:.1%})."
    )
    print("This toy has no word vectors: it can tell a changed word, but not a synonym.")
    print("Words in brackets are missing from the other sentence.")
    examples: dict[str, dict[str, Any]] = {}
    for line in (folder / "predictions.jsonl").read_text().splitlines():
        prediction = json.loads(line)
        examples.setdefault(prediction["gold_label"], prediction)
    for prediction in examples.values():
        show(prediction)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

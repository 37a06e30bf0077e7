"""No row is lost in silence."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)


class RowAccount:
    """How many of a file's rows are used, and how many are left out for each reason."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.used = 0
        self.left_out: Counter[str] = Counter()

    def reasons(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())

    def log(self) -> None:
        summary = f"{self.path}: rows used: {self.used:,}"
        if self.left_out:
            logger.warning("%s; left out: %s", summary, self.reasons())
        else:
            logger.info("%s", summary)

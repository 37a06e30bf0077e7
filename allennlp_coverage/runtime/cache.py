"""Folders that are built on first use, kept for later runs, and built again if they are damaged."""

import json
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Optional

from allennlp_coverage.common.drafts import remove_abandoned, whole_folder
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.common.installation import cache_folder
from allennlp_coverage.common.notices import warn

# The file in each cached folder that has the CRC-32 of every other file.
CHECKSUMS = "checksums.json"

_BLOCK = 2**20
# A file of more bytes than this is read only once by a process, unless it changes.
_LARGE = 500_000_000
_checksums_of_large: dict[tuple[Path, int, int], int] = {}


def cached_folder(name: str, build: Callable[[Path], None], root: Optional[Path] = None) -> Path:
    """
    The cache's folder of this name. If it is missing or damaged, `build` makes it first.

    `build` fills the empty folder that it is given, which appears under its name only when whole.
    Of several processes or threads, one builds and the others wait. An intact folder is only read,
    so the cache may be read-only. The name must change whenever `build` would give other files.
    `root` replaces the package's own cache.
    """
    folder = (root or cache_folder()) / re.sub(r"[^\w.@-]", "--", name)
    remove_abandoned(folder)
    if is_intact(folder):
        return folder

    from filelock import FileLock  # An export's own requirements.txt does not list it.

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not is_intact(folder):
            if (folder / CHECKSUMS).exists():
                warn(f"{folder} is damaged, so it is built again.")
            with whole_folder(folder) as draft:
                build(draft)
                write_checksums(draft)
    return folder


def is_intact(folder: Path) -> bool:
    """Whether each file that was built is there, with the content that it had."""
    try:
        expected = json.loads((folder / CHECKSUMS).read_bytes())
        return expected == {name: _checksum(folder / name) for name in expected}
    except (OSError, ValueError, TypeError):
        return False


def write_checksums(folder: Path) -> None:
    """Records the checksum of every file in a folder, so that later damage is noticed."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {file.relative_to(folder).as_posix(): _checksum(file) for file in files}
    write_whole(folder / CHECKSUMS, json.dumps(checksums, indent=1))


def _checksum(path: Path) -> int:
    facts = path.stat()
    identity = (path, facts.st_size, facts.st_ctime_ns)
    if identity in _checksums_of_large:
        return _checksums_of_large[identity]
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            checksum = zlib.crc32(block, checksum)
    if facts.st_size > _LARGE:
        _checksums_of_large[identity] = checksum
    return checksum

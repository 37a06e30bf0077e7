"""The command `download`, which fetches each file that the paper's configs need."""

import hashlib
import logging
import sys
import tarfile
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Optional, cast

import pooch
import requests
from allennlp.common.file_utils import cached_path

from allennlp_coverage.commands.publications import PUBLICATIONS, Publication
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import whole_file
from allennlp_coverage.common.notices import warn
from allennlp_coverage.common.version import __version__

_DAMAGED = (ValueError, EOFError, zipfile.BadZipFile, tarfile.TarError, zlib.error)


def download(arguments: Namespace) -> None:
    """Runs `download`. If one file fails, the others are still fetched."""
    if unknown := [name for name in arguments.names if name not in PUBLICATIONS]:
        raise InputError(f"{unknown[0]!r} is none of {', '.join(PUBLICATIONS)}.")
    pooch.get_logger().setLevel(logging.WARNING)
    failed = []
    for name in arguments.names or PUBLICATIONS:
        for publication in PUBLICATIONS[name]:
            _announce(name, publication)
            if arguments.list:
                continue
            try:
                for path in fetch(publication, arguments.folder):
                    print(f"  {path}")
            except InputError as error:
                print(f"error: {error}", file=sys.stderr)
                failed.append(name)
    if failed:
        sys.exit(f"Not fetched: {', '.join(dict.fromkeys(failed))}. The same command tries again.")


def _announce(name: str, publication: Publication) -> None:
    lines = [f"{name}: {publication.url}", *(f"  or {url}" for url, _ in publication.mirrors)]
    if publication.note:
        lines.append(f"  {publication.note}")
    print("\n".join(lines), flush=True)


def fetch(publication: Publication, folder: Path) -> list[Path]:
    """Fetches those of the publication's files that are missing, and returns the paths of all."""
    if not publication.files:
        try:
            return [Path(cached_path(publication.url))]
        except Exception as error:  # Its two versions share no kind of error.
            raise InputError(f"{publication.url}: {error}") from None

    targets = [folder / name for name in publication.files]
    for target in filter(Path.exists, targets):
        _check_existing(target, publication)
    if missing := [target for target in targets if not target.exists()]:
        _fetch_missing(publication, missing, folder / "downloads" / publication.download_name)
    return targets


def _fetch_missing(publication: Publication, targets: list[Path], download: Path) -> None:
    """Unpacks `targets` from `download`, which is fetched unless the user has put it there."""
    # Pooch would replace a file that fails its checksum, so it never sees the user's.
    is_users = download.exists()
    try:
        if not is_users:
            _retrieve([(publication.url, publication.sha256), *publication.mirrors], download)
        elif _fails_checksum(download, publication.checksums):
            raise ValueError(f"its SHA-256 is not {publication.sha256}")
        for target in targets:
            _extract(download, target, publication.unpacked_sha256)
    except _DAMAGED as error:
        if is_users:
            raise InputError(f"{download}: {error}. Delete it and try again.") from None
        download.unlink(missing_ok=True)
        raise InputError(f"{publication.url}: {error}") from None
    except OSError as error:
        raise InputError(
            f"{publication.url}: {error}. If you can get the file another way, save it as "
            f"{download} and try again."
        ) from None
    if not is_users:
        download.unlink()


def _check_existing(target: Path, publication: Publication) -> None:
    """Refuses a file that fails its checksum. For most unpacked files, we know no checksum."""
    comes_packed = target.name != publication.download_name
    checksums = [publication.unpacked_sha256] if comes_packed else publication.checksums
    if _fails_checksum(target, checksums):
        raise InputError(
            f"{target} is cut or changed: its SHA-256 is not {checksums[0]}. "
            "Delete it and try again."
        )


def _fails_checksum(file: Path, checksums: list[Optional[str]]) -> bool:
    """Whether the file has none of the checksums. If one of them is unknown, any file passes."""
    return None not in checksums and pooch.file_hash(str(file)) not in checksums


def _retrieve(addresses: list[tuple[str, Optional[str]]], download: Path) -> None:
    """Downloads from the first address that gives the file with its checksum."""
    (url, sha256), *others = addresses
    # Zenodo asks a program to name itself, and has refused the library's default name.
    headers = {"User-Agent": f"allennlp-coverage/{__version__}"}
    get = pooch.HTTPDownloader(progressbar=True, timeout=60, headers=headers)
    try:
        pooch.retrieve(url, sha256, download.name, download.parent, None, get)
    except (requests.RequestException, ValueError) as error:
        if not others:
            raise
        warn(f"{url}: {error}. The mirror {others[0][0]} is tried.")
        _retrieve(others, download)


def _extract(download: Path, target: Path, sha256: Optional[str]) -> None:
    """Copies one file out of a download. No path in the download decides where it is written."""
    with _member(download, target.name) as content:
        start = content.read(1000)
        if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise ValueError("it is a web page, not the data")
        target.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(target) as file:
            file.write(start)
            digest = hashlib.sha256(start)
            while block := content.read(2**20):
                file.write(block)
                digest.update(block)
            if sha256 not in (None, digest.hexdigest()):
                raise ValueError(f"the SHA-256 of its {target.name} is not {sha256}")


@contextmanager
def _member(download: Path, name: str) -> Iterator[IO[bytes]]:
    """Opens the file of this name in a zip or tar file, or else the download itself."""
    if download.suffix == ".zip":
        with zipfile.ZipFile(download) as zipped:
            yield zipped.open(_only(name, zipped.namelist()))
    elif download.name.endswith(".tar.gz"):
        with tarfile.open(download) as tarred:
            names = [member.name for member in tarred if member.isfile()]
            yield cast(IO[bytes], tarred.extractfile(_only(name, names)))
    else:
        with download.open("rb") as file:
            yield file


def _only(name: str, paths: list[str]) -> str:
    matches = [path for path in paths if PurePosixPath(path).name == name]
    if len(matches) != 1:
        raise ValueError(f"it has {len(matches)} files named {name}, and should have one")
    return matches[0]

"""Fetches the files that the paper's configs need, each whole or not at all."""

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


def fetch(publication: Publication, folder: Path) -> list[Path]:
    """The publication's files. Those that exist are left as they are."""
    if not publication.files:
        try:
            return [Path(cached_path(publication.url))]
        except Exception as error:  # Its two versions share no kind of error.
            raise InputError(f"{publication.url}: {error}") from None

    targets = [folder / name for name in publication.files]
    for target in filter(Path.exists, targets):
        _check_existing(target, publication)
    if missing := [target for target in targets if not target.exists()]:
        download = folder / "downloads" / PurePosixPath(publication.url).name
        # Pooch would replace a file that fails its checksum, and this one is the user's.
        supplied = download.exists()
        known = [publication.sha256, *(sha256 for _, sha256 in publication.mirrors)]
        try:
            if not supplied:
                _retrieve([(publication.url, publication.sha256), *publication.mirrors], download)
            elif None not in known and pooch.file_hash(str(download)) not in known:
                raise ValueError(f"its SHA-256 is not {publication.sha256}")
            for target in missing:
                _extract(download, target, publication.unpacked_sha256)
        except _DAMAGED as error:
            if supplied:
                raise InputError(f"{download}: {error}. Delete it and try again.") from None
            download.unlink(missing_ok=True)
            raise InputError(f"{publication.url}: {error}") from None
        except OSError as error:
            raise InputError(
                f"{publication.url}: {error}. If you can get the file another way, save it as "
                f"{download} and try again."
            ) from None
        if not supplied:
            download.unlink()
    return targets


def _check_existing(target: Path, publication: Publication) -> None:
    """Of most files that come packed, only the package's checksum is known."""
    known = [publication.unpacked_sha256]
    if target.name == PurePosixPath(publication.url).name:
        known = [publication.sha256, *(sha256 for _, sha256 in publication.mirrors)]
    if None not in known and pooch.file_hash(str(target)) not in known:
        raise InputError(
            f"{target} is cut or changed: its SHA-256 is not {known[0]}. Delete it and try again."
        )


def _retrieve(addresses: list[tuple[str, Optional[str]]], download: Path) -> None:
    """From the first address that gives the file with its checksum."""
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
    """An archive's own paths are never written to, so it cannot reach outside the folder."""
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
    found = [path for path in paths if PurePosixPath(path).name == name]
    if len(found) != 1:
        raise ValueError(f"it has {len(found)} files named {name}, and should have one")
    return found[0]


def download(arguments: Namespace) -> None:
    if unknown := [name for name in arguments.names if name not in PUBLICATIONS]:
        raise InputError(f"{unknown[0]!r} is none of {', '.join(PUBLICATIONS)}.")
    pooch.get_logger().setLevel(logging.WARNING)
    failed = []
    for name in arguments.names or PUBLICATIONS:
        for publication in PUBLICATIONS[name]:
            mirrors = [f"  or {url}" for url, _ in publication.mirrors]
            notes = [f"  {publication.note}"] if publication.note else []
            print(f"{name}: {publication.url}", *mirrors, *notes, sep="\n", flush=True)
            try:
                for path in [] if arguments.list else fetch(publication, arguments.folder):
                    print(f"  {path}")
            except InputError as error:
                print(f"error: {error}", file=sys.stderr)
                failed.append(name)
    if failed:
        sys.exit(f"Not fetched: {', '.join(dict.fromkeys(failed))}. The same command tries again.")

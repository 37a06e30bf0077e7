"""A file's text, whatever its format."""

import codecs
import zipfile
from pathlib import Path

import webencodings

from allennlp_coverage.checking.sources.source import MAX_CHARACTERS, check_length
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.tables.files import DEFAULT_ENCODING, locate, read_lines

MAX_DOCUMENT_BYTES = 200_000_000
# Of the text and markup within a Word or Excel file, all of which is held in memory as objects.
MAX_MARKUP_BYTES = 100_000_000

_HTML, _EXCEL = (".html", ".htm", ".xhtml"), (".xlsx", ".xlsm")
CONVERTED = (*_HTML, *_EXCEL, ".pdf", ".docx")
_ADVICE = """Save it as UTF-8, or name a source's encoding: --reader '{"encoding": "cp1252"}'"""


def suffix_of(path: str) -> str:
    """The suffix that tells a file's format, as in `.csv` for `a.csv.gz`. It is in lower case."""
    name = Path(path).name.lower()
    names_a_sheet = any(f"{suffix}!" in name for suffix in _EXCEL)
    if names_a_sheet:
        return ".xlsx"
    if name.endswith((".gz", ".bz2", ".xz")):
        name = Path(name).stem
    return Path(name).suffix


def read_document(path: str, encoding: str = DEFAULT_ENCODING) -> str:
    """
    The text of the file at `path`. HTML, PDF, Word and Excel are turned into Markdown.

    `encoding` is that of a text file or an HTML page. The other formats need none.
    """
    if (suffix := suffix_of(path)) not in CONVERTED:
        return _text(path, encoding, MAX_CHARACTERS)
    file, _ = locate(path)
    if file.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path} has over {MAX_DOCUMENT_BYTES:,} bytes, which is the limit.")
    try:
        text = _html(path, file, encoding) if suffix in _HTML else _converted(path, suffix)
    except ImportError:
        raise InputError(
            f"To read {path}, install an extra: pip install 'allennlp-coverage[documents]'"
        ) from None
    except Exception as error:  # Each format's library has its own kinds.
        if str(error).startswith(path):  # It is one of ours, and names the file already.
            raise
        raise InputError(
            f"{path} cannot be read: {str(error) or 'it is locked or damaged.'}"
        ) from None
    check_length(len(text), "file", path)
    return text


def _text(path: str, encoding: str, most: int) -> str:
    lines, length = [], 0
    for _, line in read_lines(path, encoding, _ADVICE):
        lines.append(line)
        length += len(line)
        if length > most:
            raise InputError(f"{path}: the file has over {most:,} characters, which is the limit.")
    return "".join(lines)


def _html(path: str, file: Path, encoding: str) -> str:
    """A page as Markdown. The encoding that it declares counts, unless the user names another."""
    from bs4.dammit import EncodingDetector

    from allennlp_coverage.checking.sources.formats._html import html_markdown

    name = EncodingDetector.find_declared_encoding(file.read_bytes(), is_html=True)
    declared = webencodings.lookup(name or "")
    is_default = codecs.lookup(encoding).name == "utf-8"
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    if is_default and declared and not declared.name.startswith("utf-16"):
        encoding = declared.codec_info.name
    return html_markdown(_text(path, encoding, MAX_MARKUP_BYTES))


def _converted(path: str, suffix: str) -> str:
    file, sheet = locate(path)
    if suffix == ".pdf":
        from allennlp_coverage.checking.sources.formats._pdf import pdf_markdown

        return pdf_markdown(file, MAX_CHARACTERS)
    _check_unpacked(file)
    if suffix in _EXCEL:
        from allennlp_coverage.checking.sources.formats.excel import excel_markdown

        return excel_markdown(file, sheet)
    from allennlp_coverage.checking.sources.formats._word import word_markdown

    return word_markdown(file)


def _check_unpacked(file: Path) -> None:
    """Refuses a Word or Excel file that would unpack to too much markup, or too much in all."""
    with zipfile.ZipFile(file) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
    markup = sum(size for name, size in sizes.items() if name.endswith(".xml"))
    for size, most in ((markup, MAX_MARKUP_BYTES), (sum(sizes.values()), 2 * MAX_DOCUMENT_BYTES)):
        if size > most:
            raise InputError(f"unpacked, it has over {most:,} bytes, which is the limit.")

"""Bytes to numbered lines. Every reader gets compression, encodings and line ends from here."""

import codecs
import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

from capsrel.errors import CapsrelError
from capsrel.files import PathLike

STDIN = "-"


class Line(NamedTuple):
    source: str
    number: int
    text: str

    def fault(self, message: object) -> CapsrelError:
        return CapsrelError(f"{self.source}, line {self.number}: {message}")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error("capsrel-cp1252", _as_windows_1252)


def source_name(path: PathLike) -> str:
    return "standard input" if path == STDIN else str(path)


def read_lines(path: PathLike) -> Iterator[Line]:
    """The lines that are not blank, without their ends, streamed."""
    name = source_name(path)
    try:
        with ExitStack() as stack:
            stream = _unpacked(path, stack)
            text = io.TextIOWrapper(stream, _encoding(stream.peek(4)), "capsrel-cp1252")
            stack.callback(text.detach)  # or it would close standard input
            for number, content in enumerate(text, 1):
                line = Line(name, number, content.rstrip("\n").lstrip("\ufeff"))
                if "\0" in content:
                    raise line.fault("This is binary data. Save the file as UTF-8 text.")
                if line.text.strip():
                    yield line
    except FileNotFoundError:
        raise CapsrelError(f"{name} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise CapsrelError(f"{name} is a folder. Name a file in it.") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise CapsrelError(f"{name} cannot be read ({error}). Get a new copy of it.") from error


def _unpacked(path: PathLike, stack: ExitStack) -> Any:
    stream: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(io.FileIO(path))
    if not hasattr(stream, "peek"):
        stream = io.BufferedReader(stream)
    magic = stream.peek(4)
    if magic.startswith(b"\x1f\x8b"):
        return stack.enter_context(gzip.open(stream))
    if magic.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(stream))
        members = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(members) != 1:
            raise CapsrelError(
                f"{source_name(path)} is an archive of {len(members)} files. Unpack it and name "
                "the one to read; save a spreadsheet or document as text."
            )
        return stack.enter_context(archive.open(members[0]))
    return stream


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if head[1:4:2] == b"\0\0":
        return "utf-16-le"
    if head[0:3:2] == b"\0\0":
        return "utf-16-be"
    return "utf-8"

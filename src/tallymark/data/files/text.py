"""A text file in its own encoding, packed with gzip or not."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO, cast

from tallymark.core.errors import FileError
from tallymark.data.files.request import Saved

# DuckDB's own limit for CSV, in bytes.
LONGEST_LINE = 2_000_000
# Left to choose among all the encodings that it knows, chardet takes short Russian files for Greek or Hebrew.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251")
# Small enough to stay in the processor's cache.
_CHUNK = 1 << 16
_GZIP = b"\x1f\x8b"


class SavedText:
    def __init__(self, saved: Saved) -> None:
        self._saved = saved
        with saved.path.open("rb") as file:
            self._is_packed = file.read(len(_GZIP)) == _GZIP
        encoding = saved.request.encoding
        if encoding is None and (sample := self._sample()):
            import chardet

            encoding = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")["encoding"]
        self.encoding = codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")
        with self.open() as text:
            self.start = text.read(_CHUNK)
        if "\0" in self.start:
            raise self._not_text()

    @property
    def is_plain(self) -> bool:
        """Whether DuckDB can read the file where it lies."""
        return self.encoding == "utf-8" and not self._is_packed

    @contextmanager
    def open(self, newline: str | None = None, errors: str = "strict") -> Iterator[TextIO]:
        try:
            with self._bytes() as file:
                text = io.TextIOWrapper(file, self.encoding, errors, newline)
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
        except UnicodeError:
            raise self._not_text() from None

    def lines(self, file: TextIO, limit: int = LONGEST_LINE) -> Iterator[str]:
        """From the file's start. No more than the limit is ever held in memory."""
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
            if len(line) > limit // 4 and len(line.encode(errors="replace")) > limit:
                raise FileError("line_too_long", file=self._saved.title, row=number, limit=limit // 10**6)
            if "\0" in line:
                raise FileError("not_utf8", wording="zero_bytes", file=self._saved.title, row=number)
            yield line

    def copy(self, skipped_lines: int = 0, mend: Callable[[str], str] | None = None, lines: bool = True) -> Path:
        """As plain UTF-8. `mend` is given whole lines that end in \\n; without it, line ends stay as they are."""
        path = self._saved.request.workspace.new_path()
        with self.open(None if mend else "") as file, path.open("wb") as copy:
            for _ in range(skipped_lines):
                file.readline()
            while chunk := file.read(_CHUNK):
                if lines:
                    rest = file.readline(LONGEST_LINE + 1)
                    if len(rest) > LONGEST_LINE:
                        self.check_lines()
                    chunk += rest
                copy.write((mend(chunk) if mend else chunk).encode())
        return path

    def check_lines(self) -> None:
        with self.open() as file:
            for _ in self.lines(file):
                pass

    def _sample(self) -> bytes:
        """From the first byte that is not plain ASCII, which fits every encoding and so tells nothing."""
        with self._bytes() as file:
            while chunk := file.read(_CHUNK):
                if not chunk.isascii() or b"\0" in chunk:
                    # An even number of bytes is skipped, for UTF-16.
                    return re.sub(rb"\A(?:[\x01-\x7f]{2})*+", b"", chunk) + file.read(_CHUNK)
        return b""

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        path = self._saved.path
        try:
            with self._saved.stamp.unchanged(), gzip.open(path) if self._is_packed else path.open("rb") as file:
                yield cast("IO[bytes]", file)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise FileError("broken_gzip", file=self._saved.title) from None

    def _not_text(self) -> FileError:
        """Names the first row that does not decode."""
        row = 1
        with self._bytes() as file:
            text = io.TextIOWrapper(file, self.encoding, "replace")
            try:
                while (chunk := text.read(_CHUNK)) and not (bad := re.search("[\0\ufffd]", chunk)):
                    row += chunk.count("\n")
                row += chunk.count("\n", 0, bad.start()) if chunk and bad else 0
            except UnicodeError:
                # UTF-16 without its mark fails at once, whatever is done about errors.
                row = 1
        return FileError("not_utf8", file=self._saved.title, encoding=self.encoding, row=row)

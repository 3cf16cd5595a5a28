"""A progress bar on standard error, for a terminal alone."""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tallymark.core.text import Message

Item = TypeVar("Item")
_WIDTH = 20


class Progress:
    def __init__(self, rows: int, lang: str) -> None:
        self.rows, self._lang, self._passes = rows, lang, 0

    def over(self, items: Iterable[tuple[Item, float]]) -> Iterator[Item]:
        """One pass. Each item comes with the share of it that is done afterwards."""
        self._passes += 1
        start, is_shown = time.monotonic(), sys.stderr is not None and sys.stderr.isatty()
        try:
            for item, done in items:
                yield item
                if is_shown and done:
                    seconds = (time.monotonic() - start) * (1 - done) / done
                    left = (
                        Message("large.minutes", minutes=round(seconds / 60))
                        if seconds > 120
                        else Message("large.seconds", seconds=round(seconds))
                    )
                    bar = ("█" * round(done * _WIDTH)).ljust(_WIDTH, "·")
                    self._show(
                        Message(
                            "large.progress",
                            number=self._passes,
                            bar=bar,
                            done=round(done * self.rows),
                            rows=self.rows,
                            left=left,
                        ).text(self._lang)
                    )
        finally:
            if is_shown:
                self._show("")

    @staticmethod
    def _show(line: str) -> None:
        # Spaces wipe out the line before, as not every console knows the escape code for that.
        width = shutil.get_terminal_size().columns - 1
        sys.stderr.write(f"\r{line[:width].ljust(width)}\r")
        sys.stderr.flush()

"""Confusion matrices as Weka and H2O print them, with their legends and rates, turned into plain grids."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tallymark.data.files.header import Record

_WEKA_HEADER = re.compile(r".*<-- classified as\s*")
_WEKA_ROW = re.compile(r"([\d\s.]+)\|\s*\w+ = (.+?)\s*")
_H2O_HEADER = re.compile(r"\s*(.+?)\s+Error\s+Rate\s*")
# The counts, the share of errors, and that share as a fraction: = 10 / 50 or (10.0/50.0).
_H2O_ROW = re.compile(r"\s*(.+?)\s+\S+\s+[=(]?\s*[\d,.]+\s*/\s*[\d,.]+\)?\s*")
_RULE = re.compile(r"[-\s]*-[-\s]*")


def printed_matrices(lines: Sequence[str]) -> Iterator[list[Record]]:
    """Both tools have the truth in rows."""
    for row, line in enumerate(lines, 1):
        below = ((number, text) for number, text in enumerate(lines[row:], row + 1) if not _RULE.fullmatch(text))
        if _WEKA_HEADER.fullmatch(line):
            found = [(number, _WEKA_ROW.fullmatch(text)) for number, text in below]
            body = [(number, match) for number, match in takewhile(lambda pair: pair[1], found) if match]
            labels = [match[2].strip("'") for _, match in body]
            counts = [match[1].split() for _, match in body]
        elif header := _H2O_HEADER.fullmatch(line):
            found = [(number, _H2O_ROW.fullmatch(text)) for number, text in below]
            labels = header[1].split()
            # The last row holds the totals. In Python the rows of several classes have no labels.
            body = [(number, match) for number, match in takewhile(lambda pair: pair[1], found) if match][:-1]
            counts = [match[1].replace(",", "").split()[-len(labels) :] for _, match in body]
        else:
            continue
        if labels and len(labels) == len(body):
            rows = [Record(number, [label, *own]) for (number, _), label, own in zip(body, labels, counts, strict=True)]
            yield [Record(row, ["actual", *labels]), *rows]

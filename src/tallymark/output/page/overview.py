"""What opens the page: the conclusion, the premises of its numbers, and the warnings."""

from collections.abc import Iterator, Sequence

from tallymark.analysis import Evaluation
from tallymark.present.conclusion import conclusion
from tallymark.present.document import Block, Paragraph
from tallymark.present.frame import warning_blocks
from tallymark.present.provenance import premises
from tallymark.present.summary import shown_notices


def overview(result: Evaluation, has_slider: bool, opening: Sequence[Block] = ()) -> Iterator[Block]:
    """`opening` takes the place of the conclusion."""
    yield from opening or (Paragraph([sentence]) for sentence in conclusion(result))
    if sentences := list(premises(result)):
        yield Paragraph(sentences, "note")
    notices = shown_notices(result, everything=False)
    yield from warning_blocks([notice for notice in notices if not (has_slider and notice.code == "no_threshold")])

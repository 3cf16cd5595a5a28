"""What every view offers, and the plainest of them."""

from abc import ABC, abstractmethod
from typing import Any

from tallymark.analysis import Evaluation
from tallymark.app.calls import Call
from tallymark.app.controls import Controls, words
from tallymark.app.setting_controls import has_scores
from tallymark.app.situation import Situation
from tallymark.core.text import Choice
from tallymark.output.html.markup import Content


class View(ABC):
    # If its answer has a workbook other than the report's: the key of the words on the button for it.
    own_workbook: str | None = None

    def __init__(self, situation: Situation, controls: Controls) -> None:
        self.situation, self.controls, self.settings = situation, controls, situation.settings

    @property
    def result(self) -> Evaluation:
        assert self.situation.result is not None
        return self.situation.result

    @property
    def applies(self) -> bool:
        return True

    @abstractmethod
    def call(self) -> Call | None:
        """None until the user has given what the view needs."""

    @abstractmethod
    def tools(self, answer: Any) -> Content:
        """The controls that stand above the answer. `answer` is None where the call was not made, or was refused."""

    def has_workbook(self, answer: Any) -> bool:
        return self.own_workbook is not None and answer is not None

    def by_score_alone(self) -> Choice:
        """A threshold has no effect beside predicted classes, unless the score is the confidence in those."""
        columns = self.situation.columns
        if "predicted" not in columns or self.result.reading.score_is_confidence:
            return {}
        return {"predicted": None} | {name: columns[name] for name in ("score", "probability") if name in columns}


class ReportView(View):
    def call(self) -> Call:
        return self.situation.call

    def tools(self, answer: Any) -> Content:
        if not has_scores(self.situation):
            return ""
        # The page's script moves this beside the slider, and adds the slider's threshold to its change.
        return self.controls.button(words("report.keep_threshold"), self.by_score_alone(), id="keep-threshold")

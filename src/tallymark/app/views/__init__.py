"""What the user can find out once their data is understood. Each view is a tab of the app."""

from tallymark.app.views.compare import Compare
from tallymark.app.views.learning import Check, Lesson
from tallymark.app.views.prices import Prices
from tallymark.app.views.view import ReportView, View

__all__ = ["VIEWS", "View"]

VIEWS: dict[str, type[View]] = {
    "report": ReportView,
    "prices": Prices,
    "compare": Compare,
    "lesson": Lesson,
    "check": Check,
}

"""What the user can find out once their data is understood. Each view is a tab of the app."""

from tallymark.app.views.compare import Compare
from tallymark.app.views.going_wrong import Earlier, WeakPlaces
from tallymark.app.views.learning import Check, Lesson
from tallymark.app.views.prices import Prices
from tallymark.app.views.view import ReportView, View

__all__ = ["VIEWS", "Earlier", "View"]

VIEWS: dict[str, type[View]] = {
    "report": ReportView,
    "mistakes": WeakPlaces,
    "prices": Prices,
    "compare": Compare,
    "earlier": Earlier,
    "lesson": Lesson,
    "check": Check,
}

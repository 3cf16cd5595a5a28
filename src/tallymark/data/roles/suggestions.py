"""Where names do not tell which column is which: the question to ask, with its likeliest answer."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from itertools import combinations
from typing import TypeVar

from tallymark.core.errors import BLANK, ColumnError
from tallymark.core.options import Options
from tallymark.data.roles.glances import MERIT_OF_A_MODEL, Fit, Glance, fit
from tallymark.data.roles.lookup import Pick, listed, name_for, other_columns, repeated_column
from tallymark.data.roles.names import is_id_name, is_weak_name, role_in_words
from tallymark.data.tables.table import Table

Key = TypeVar("Key")
# A fit under this may be chance, and makes no suggestion.
_LEAST_MERIT = 0.1
_MOST_COLUMNS_PAIRED, _MOST_COLUMNS_SEEN = 30, 500


class Questions:
    def __init__(
        self,
        table: Table,
        options: Options,
        known: Mapping[str, Pick],
        candidates: Mapping[str, Sequence[int]],
        taken: Collection[int],
        is_model_settled: bool,
    ) -> None:
        """`known` are the columns that the user gave, and `candidates` those that names suggest for the other parts.

        The columns of a model that is settled are found again by themselves, and are left out of the answer.
        """
        self._table, self._options, self._candidates = table, options, candidates
        self._is_model_settled = is_model_settled
        self._named = {
            role: min(indices, key=lambda index: is_weak_name(table.names[index]))
            for role, indices in candidates.items()
            if indices
        }
        self._columns: dict[str, Pick] = {**known, **self._named}
        free = other_columns(table, [*taken, *self._named.values()])
        self._free = [index for index in free if not is_id_name(table.names[index])][:_MOST_COLUMNS_SEEN]
        self._glance = cache(partial(Glance.at, table))
        if len(candidates.get("truth", ())) > 1:
            self._columns["truth"] = self._named["truth"] = max(candidates["truth"], key=self._likelihood_as_truth)

    def which_of(self, role: str, needs_model: bool) -> ColumnError:
        table = self._table
        names = [table.names[index] for index in self._candidates[role]]
        answer = self._answer(needs_model)[0]
        if len({name.strip() for name in names}) == 1:
            error = repeated_column(table, self._candidates[role], f"two_could_be_{role}", answer)
        else:
            error = ColumnError(f"two_could_be_{role}", answer, source=table.title, columns=names)
        # What was guessed suits only the likeliest column, so the other answers leave it to be asked next.
        sure = {each: name for each, name in answer.items() if each in self._named}
        likeliest = None if BLANK in answer.values() else answer.get(role)
        others = (name_for(table, index) for index in self._candidates[role])
        return error.offering(*({**sure, role: name} for name in others if name != likeliest))

    def not_found(self, part: str, needs_model: bool) -> ColumnError:
        if not self._table.names:
            return ColumnError(f"no_{part}_given")
        answer, likeliest = self._answer(needs_model)
        columns = listed(self._table, [*likeliest, *self._named.values()])
        error = ColumnError(f"no_{part}_column", answer, source=self._table.title, columns=columns)
        # Only the one role that was not found has likely columns. Whichever fits better than chance is an answer.
        lacking = next((role for role in answer if role not in self._named), "truth")
        fitting = [index for index in likeliest if self._could_play(lacking, index)]
        return error.offering(*({**answer, lacking: name_for(self._table, index)} for index in fitting))

    def _could_play(self, role: str, index: int) -> bool:
        model = self._columns.get("predicted", self._columns.get("score"))
        other = model if role == "truth" else self._columns.get("truth")
        if other is None:
            return True
        found = self._fit(index, other) if role == "truth" else self._fit(other, index)
        return found is not None and found.merit >= _LEAST_MERIT and role in ("truth", self._role(found))

    def _answer(self, needs_model: bool) -> tuple[dict[str, str], list[int]]:
        """The options that are lacking, and the free columns from the likeliest."""
        table, free = self._table, self._free
        needs_truth = "truth" in self._candidates and "truth" not in self._named
        chosen: dict[str, int | None] = {
            role: index for role, index in self._named.items() if role == "truth" or not self._is_model_settled
        }
        ranked: list[int] = []
        if needs_truth and needs_model:
            chosen |= self._best_pair()
        elif needs_truth:
            known = self._columns.get("predicted", self._columns.get("score"))
            by_place = {index: None if known is None else self._fit(index, known) for index in free}
            chosen["truth"], ranked = self._best_column(by_place, "truth")
        elif needs_model:
            known = self._columns.get("truth")
            # Another month's truth may well fit this one's better than its forecast does.
            free = [index for index in free if role_in_words(table.names[index]) != "truth"]
            by_place = {index: None if known is None else self._fit(known, index) for index in free}
            model, ranked = self._best_column(by_place, "predicted")
            chosen[self._role(None if model is None else by_place[model])] = model
        answer = {role: BLANK if index is None else name_for(table, index) for role, index in chosen.items()}
        return dict(sorted(answer.items(), key=lambda item: item[0] != "truth")), ranked

    def _likelihood_as_truth(self, index: int) -> tuple[bool, float]:
        model = self._columns.get("predicted", self._columns.get("score"))
        found = None if model is None else self._fit(index, model)
        return not is_weak_name(self._table.names[index]), found.worth if found else -2

    def _best_pair(self) -> dict[str, int | None]:
        """Of two columns that fit both ways alike, the earlier is taken for the truth."""
        pairs = combinations(self._free, 2) if len(self._free) <= _MOST_COLUMNS_PAIRED else ()
        fits = {pair: self._fit(*pair) for both in pairs for pair in (both, both[::-1])}
        # Features fit each other too, but seldom as closely as a model fits its truth.
        least = _LEAST_MERIT if len(self._free) <= 3 else MERIT_OF_A_MODEL
        if (best := _best(fits, len(self._free) == 2, least)) is None:
            return {"truth": None, self._role(None): None}
        return {"truth": best[0], self._role(fits[best]): best[1]}

    def _fit(self, truth: Pick, model: Pick) -> Fit | None:
        return fit(self._glance(truth), self._glance(model))

    def _role(self, found: Fit | None) -> str:
        return "score" if self._options.threshold is not None else found.role if found else "predicted"

    def _best_column(self, fits: Mapping[int, Fit | None], role: str) -> tuple[int | None, list[int]]:
        def likelihood(index: int) -> tuple[bool, float]:
            found = fits[index]
            return role_in_words(self._table.names[index]) == role, found.worth if found else -2

        ranked = sorted(fits, key=likelihood, reverse=True)
        return _best({index: fits[index] for index in ranked}, is_alone=len(fits) == 1), ranked


def _best(fits: Mapping[Key, Fit | None], is_alone: bool, least: float = _LEAST_MERIT) -> Key | None:
    """The first of equals. Where there is no other choice, any will do."""
    worth = {key: round(found.worth, 9) for key, found in fits.items() if found}
    if not worth:
        return next(iter(fits)) if is_alone else None
    best = max(worth, key=worth.__getitem__)
    return best if is_alone or len(worth) == 1 or worth[best] >= least else None

"""How many rows are worked on at once."""

from tallymark.core.options import Options

DEFAULT_MEMORY = 2 * 10**9
# Working on a chunk or a range takes about this much for each number in it.
_BYTES_A_NUMBER = 250
_FEWEST_ROWS, _MOST_ROWS = 1000, 1_000_000


def rows_at_once(options: Options, columns: int = 2) -> int:
    numbers = (options.memory or DEFAULT_MEMORY) // _BYTES_A_NUMBER
    return min(max(numbers // max(columns, 2), _FEWEST_ROWS), _MOST_ROWS)

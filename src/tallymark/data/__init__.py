"""Files, tables, arrays and matrices into checked columns, with an account of what was read."""

from tallymark.data.matrix.matrix import read_matrix
from tallymark.data.reading import Reading
from tallymark.data.rows.checked import LabelRows, Rows, ValueRows
from tallymark.data.tables.workspace import Workspace

__all__ = ["LabelRows", "Reading", "Rows", "ValueRows", "Workspace", "read_matrix"]

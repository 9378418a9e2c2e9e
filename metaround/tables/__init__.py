"""The one table reader: CSV, TSV and spreadsheets, as people save them.

It knows only names and arrays. What can be read in two ways is refused, with the line and the
remedy; docs/files.md lists the forms.
"""

from metaround.tables.dates import iso_date
from metaround.tables.edge_lists import Edges, read_edges
from metaround.tables.inputs import Inputs, TableFile
from metaround.tables.layout import read_table
from metaround.tables.memberships import Memberships, read_memberships
from metaround.tables.report import say_read
from metaround.tables.rows import Rows, read_rows
from metaround.tables.table import Table
from metaround.tables.vectors import read_vector
from metaround.tables.writing import csv_text

__all__ = [
    "Edges",
    "Inputs",
    "Memberships",
    "Rows",
    "Table",
    "TableFile",
    "csv_text",
    "iso_date",
    "read_edges",
    "read_memberships",
    "read_rows",
    "read_table",
    "read_vector",
    "say_read",
]

"""What notebooks show: text, tables, pictures and charts. Users' text stays text."""

from facepca.report import charts, pictures, words
from facepca.report.blocks import figure, show, strong, table, titled
from facepca.report.run import Run
from facepca.report.spreadsheet import match_rows, save_csv

__all__ = [
    "Run",
    "charts",
    "figure",
    "match_rows",
    "pictures",
    "save_csv",
    "show",
    "strong",
    "table",
    "titled",
    "words",
]

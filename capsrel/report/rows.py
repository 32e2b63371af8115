"""Predictions as they come: for the screen, as JSON Lines, or as CSV."""

import csv
import json
import sys
from collections.abc import Callable

from capsrel.inference.predictor import Prediction
from capsrel.report.terminal import console, safe, with_spans

Writer = Callable[[Prediction], object]
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def screen_writer() -> Writer:
    screen = console()

    def write(row: Prediction) -> None:
        columns = f"{safe(row.id)}  {safe(row.label)}  {row.confidence:.2f} "
        screen.print(columns, with_spans(row.text, row.spans), soft_wrap=True)

    return write


def json_writer() -> Writer:
    return lambda row: sys.stdout.write(json.dumps(row.to_json()) + "\n")


def csv_writer(span_names: tuple[str, ...]) -> Writer:
    table = csv.writer(sys.stdout, lineterminator="\n")
    parts = [f"{name}{part}" for name in span_names for part in ("", "_start", "_end")]
    header = [["id", "text", *parts, "label", "confidence"]]

    def write(row: Prediction) -> None:
        spans = [cell for a, b in row.spans for cell in (as_text(row.text[a:b]), a, b)]
        cells = (
            as_text(row.id),
            as_text(row.text),
            *spans,
            as_text(row.label),
            f"{row.confidence:.4f}",
        )
        table.writerows([*header, cells])
        header.clear()

    return write


def as_text(value: object) -> str:
    """With an apostrophe first, if a spreadsheet would take it for a formula."""
    text = safe(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text

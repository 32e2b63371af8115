"""`detect-exaggeration`'s scores on the screen."""

import random
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from capsrel.display.terminal import new_table, percent, safe, with_spans
from capsrel.exaggeration import ExaggerationScores, FactorScores

_CONTEXT = 60  # characters shown on each side of a numeral
_BASELINE = (
    "The baseline sees only the numeral, so the model's lead over it comes from reading the "
    "text. Guessing scores 33.33."
)


def exaggeration_view(scores: ExaggerationScores) -> Group:
    first = scores.factors[0]
    method = (
        f"This tests the model: capsrel altered the numerals below on purpose. It lowered and "
        f"raised each of {first.examples // 3:,} amounts in {safe(scores.data)} by "
        f"{100 * first.factor:g}%, and asked the model to tell those copies from the original."
    )
    table = new_table("Factor", "Examples", "Micro-F1", "Macro-F1", "Baseline's macro-F1")
    for row in scores.factors:
        figures = map(percent, (row.micro_f1, row.macro_f1, row.value_only_macro_f1))
        table.add_row(f"±{100 * row.factor:g}%", f"{row.examples:,}", *figures)
    return Group(method, _examples(first), table, _BASELINE)


def _examples(scores: FactorScores, count: int = 6) -> Table:
    """Tabulate a few lines at random, so that misses show as well as hits."""
    table = new_table(
        "Shown to the model", "Original", "Change", "Model's guess", "Right?", justify="left"
    )
    changes = {"understated": "lowered", "correct": "unchanged", "overstated": "raised"}
    for row in random.Random(0).sample(scores.rows, min(count, len(scores.rows))):
        mark = Text("yes", "green") if row["verdict"] == row["label"] else Text("no", "red")
        change, guess = changes[row["label"]], changes[row["verdict"]]
        table.add_row(_excerpt(row), safe(row["original"]), change, guess, mark)
    return table


def _excerpt(row: dict[str, Any]) -> Text:
    text, [(start, end)] = row["text"], row["spans"]
    first = text.rfind(" ", 0, max(start - _CONTEXT, 0)) + 1
    last = len(text) if (space := text.find(" ", end + _CONTEXT)) < 0 else space
    shown = with_spans(text[first:last], [(start - first, end - first)])
    return Text.assemble("… " if first else "", shown, " …" if last < len(text) else "")

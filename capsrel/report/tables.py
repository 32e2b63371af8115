"""Scores and summaries as tables."""

import io
import random
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from capsrel.data.summary import RARE
from capsrel.report.terminal import console, safe, with_spans
from capsrel.scoring.counts import Confusion, Scores
from capsrel.scoring.semeval import OFFICIAL, UNDIRECTED

if TYPE_CHECKING:
    from capsrel.experiments.exaggeration import ExaggerationScores, FactorScores

_METRIC_NOTES = {
    OFFICIAL: "SemEval's official metric: nine relations, direction counted, Other left out",
    UNDIRECTED: "undirected: nine relations, direction ignored, Other left out",
}


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def metric_note(scores: Scores) -> str:
    return _METRIC_NOTES.get(scores.metric, safe(scores.metric).replace("-", " ", 3))


def as_text(view: RenderableType) -> str:
    buffer = io.StringIO()
    console(file=buffer).print(view)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def summary_view(summary: dict[str, Any]) -> Group:
    table = new_table("Label", *summary["sizes"])
    for label, counts in summary["label_counts"].items():
        table.add_row(safe(label), *(f"{count:,}" for count in counts.values()))
    table.add_section()
    table.add_row("all", *(f"{size:,}" for size in summary["sizes"].values()), style="bold")
    rare = ", ".join(map(safe, summary["rare_labels"])) or "none"
    overlap = ", ".join(f"{pair} {count:,}" for pair, count in summary["overlap"].items())
    return Group(
        table,
        f"Rare labels (under {RARE} training examples): {rare}",
        f"Overlap (examples whose text stands in both splits): {overlap}",
    )


def scores_view(scores: Scores) -> Group:
    table = new_table("Class", "Precision", "Recall", "F1", "Support")
    for name, own in scores.per_class.items():
        figures = map(percent, (own.precision, own.recall, own.f1))
        table.add_row(safe(name), *figures, f"{own.support:,}")
    table.add_section()
    micro = scores.micro_precision, scores.micro_recall, scores.micro_f1
    macro = scores.macro_precision, scores.macro_recall, scores.macro_f1
    for name, row in (("micro", micro), ("macro", macro)):
        table.add_row(name, *map(percent, row), style="bold" if name in scores.headline else "")

    name, score = scores.headline[:5].title(), percent(getattr(scores, scores.headline))
    lines = [Text(f"{name}-F1 {score} ({metric_note(scores)})", "bold")]
    if scores.metric == OFFICIAL and scores.macro_f1_undirected is not None:
        lines.append(Text(f"Macro-F1 {percent(scores.macro_f1_undirected)} (direction ignored)"))
    lines.append(Text(f"Accuracy {percent(scores.accuracy)} on {scores.examples:,} examples"))
    return Group(_ConfusionView(scores.confusion), table, *lines)


class _ConfusionView:
    """A matrix too wide for the screen is shown in blocks of columns, never cut."""

    def __init__(self, confusion: Confusion) -> None:
        self.names = [safe(label) for label in confusion.labels]
        self.matrix = confusion.matrix

    def __rich_console__(self, screen: Any, options: Any) -> Iterable[RenderableType]:
        short = max(map(len, self.names)) < 3
        heads = self.names if short else [str(n) for n in range(1, len(self.names) + 1)]
        stubs = (
            self.names if short else [f"{h:>2} {n}" for h, n in zip(heads, self.names, strict=True)]
        )
        cell = 1 + max(len(str(item)) for item in chain(heads, *self.matrix))
        per_block = max((options.max_width - max(map(len, stubs)) - 2) // cell, 1)
        yield "Confusion matrix (rows are true labels, columns are predictions)"
        for first in range(0, len(heads), per_block):
            columns = range(first, min(first + per_block, len(heads)))
            table = new_table("", *(heads[column] for column in columns))
            table.padding = 0
            for index, (stub, row) in enumerate(zip(stubs, self.matrix, strict=True)):
                cells = (Text(str(row[c] or "·"), "bold" if c == index else "") for c in columns)
                table.add_row(stub, *cells)
            yield table


def exaggeration_view(scores: "ExaggerationScores") -> Group:
    table = new_table("Factor", "Examples", "Micro-F1", "Macro-F1", "Numeral alone, macro-F1")
    for row in scores.factors:
        figures = map(percent, (row.micro_f1, row.macro_f1, row.value_only_macro_f1))
        table.add_row(f"±{100 * row.factor:g}%", f"{row.examples:,}", *figures)
    return Group(_examples(scores.factors[0]), table, "Guessing scores 33.33.")


def _examples(scores: "FactorScores", count: int = 6) -> Table:
    """A random few, so that they show the misses too."""
    table = new_table("Line", "Truth", "Verdict", justify="left")
    rows: Sequence[dict[str, Any]] = scores.rows
    for row in random.Random(0).sample(rows, min(count, len(rows))):
        verdict = Text(row["verdict"], "green" if row["verdict"] == row["label"] else "red")
        table.add_row(with_spans(row["text"], row["spans"]), row["label"], verdict)
    return table


def new_table(stub: str, *heads: str, justify: Any = "right") -> Table:
    table = Table(box=box.SIMPLE)
    table.add_column(stub, overflow="fold")
    for head in heads:
        table.add_column(head, justify=justify, no_wrap=True)
    return table

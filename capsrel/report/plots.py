"""Figures. None needs a display, or touches pyplot's global state."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from capsrel import files
from capsrel.errors import CapsrelError
from capsrel.inference.attention import Attention
from capsrel.report.terminal import safe
from capsrel.scoring.calibration import BINS, Calibration
from capsrel.scoring.counts import Confusion

BLUE, ORANGE, GREY = "#1f5fa8", "#d9730d", "#6b7280"
IMAGE_KINDS = ("png", "svg", "pdf")
_MOST_TOKENS, _LONGEST_TOKEN = 80, 18


def save(figure: Figure, path: Path) -> None:
    if (kind := path.suffix[1:].lower()) not in IMAGE_KINDS:
        raise CapsrelError(f"{path} is no image's name. End it in .png, .svg or .pdf.")
    with files.replacing(path) as partial:
        partial.write_bytes(render(figure, kind))


def render(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings(), matplotlib.rc_context({"svg.hashsalt": "capsrel"}):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"Date": None} if kind == "svg" else None
        figure.savefig(buffer, format=kind, dpi=130, metadata=undated)
    return buffer.getvalue()


def heat_maps(attention: Attention) -> Figure:
    """Heng and Li's Figure 3: a panel for each head of W, a row for each head of Q."""
    heads, queries, _ = attention.weights.shape
    importance = attention.weights.max((0, 1)) + attention.in_entity
    shown = np.sort(np.argsort(-importance, kind="stable")[:_MOST_TOKENS])
    words = [safe(attention.tokens[index])[:_LONGEST_TOKEN] for index in shown]
    columns = min(heads, 4 if len(words) <= 12 else 2)
    size = 0.9 + 0.2 * max(len(words), 10), 1.3 + 0.13 * queries
    figure, panels = _grid(heads, columns, size)
    for number, (axes, weights) in enumerate(zip(panels, attention.weights, strict=True), 1):
        image = axes.imshow(weights[:, shown], cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_title(f"Head {number}", fontsize=10)
        axes.set_yticks(range(queries), range(1, queries + 1), fontsize=7)
        axes.set_xticks(range(len(words)), words, fontsize=9, parse_math=False, rotation=90)
        for label in np.array(axes.get_xticklabels())[attention.in_entity[shown]]:
            label.set(color=ORANGE, fontweight="bold")
    figure.supylabel("Query", fontsize=10)
    figure.colorbar(image, ax=panels, label="Attention", aspect=40, shrink=0.8)
    return figure


def confusion_matrices(confusions: Mapping[str, Confusion]) -> Figure:
    """Numeracy-600K's Figure 1. Each row sums to 100."""
    figure, panels = _grid(len(confusions), 4, (3.0, 3.1))
    for axes, (name, confusion) in zip(panels, confusions.items(), strict=True):
        counts = np.array(confusion.matrix)
        shares = 100 * counts / counts.sum(1, keepdims=True).clip(min=1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        for (row, column), share in np.ndenumerate(shares):
            text = f"{share:.0f}" if share >= 0.5 else ""
            colour = "white" if share > 55 else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
        axes.set(title=name, xticks=range(len(counts)), yticks=range(len(counts)))
    figure.supxlabel("Predicted magnitude (% of the row)")
    figure.supylabel("True magnitude")
    return figure


def against_factor(panels: Mapping[str, Mapping[str, Mapping[float, float]]]) -> Figure:
    """For each protocol, each judge's macro-F1 at each factor."""
    figure, all_axes = _grid(len(panels), len(panels), (4.4, 3.6))
    for axes, (protocol, judges) in zip(all_axes, panels.items(), strict=True):
        styles = zip(judges.items(), (BLUE, ORANGE, GREY), ("o-", "s--", "^:"), strict=False)
        for (judge, scores), colour, style in styles:
            x, y = 100 * np.array(list(scores.items())).T
            axes.plot(x, y, style, color=colour, label=judge)
        axes.axhline(100 / 3, color="lightgrey", label="Guessing")
        axes.set(title=f"Protocol: {protocol}", xlabel="Distortion, ±%", xticks=x, ylim=(25, 100))
    all_axes[0].set_ylabel("Macro-F1")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def learning_curves(history: Sequence[Mapping[str, float]], best_epoch: int) -> Figure:
    keys = (
        {"dev_macro_f1": "Macro", "dev_micro_f1": "Micro"} if "dev_macro_f1" in history[0] else {}
    )
    figure = Figure((4.4, 3.6), layout="constrained")
    panels = figure.subplots(2 if keys else 1, sharex=True, squeeze=False)[:, 0]
    epochs = [record["epoch"] for record in history]
    for (key, name), colour in zip(keys.items(), (BLUE, ORANGE), strict=False):
        panels[0].plot(epochs, [100 * r[key] for r in history], ".-", color=colour, label=name)
    if keys:
        panels[0].set_ylabel("Dev F1")
        panels[0].legend(frameon=False)
    panels[-1].plot(epochs, [record["loss"] for record in history], ".-", color=GREY)
    panels[-1].set(xlabel="Epoch", ylabel="Training loss")
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for axes in panels:
        axes.axvline(best_epoch, color=GREY, linestyle=":")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def reliability(calibration: Calibration) -> Figure:
    figure = Figure((4.4, 3.6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    top.plot([0, 1], [0, 1], ":", color=GREY)
    top.plot(calibration.confidence, calibration.accuracy, "o-", color=BLUE, clip_on=False)
    top.set(ylabel="Share right", xlim=(0, 1), ylim=(0, 1))
    edges = np.minimum(np.floor(calibration.confidence * BINS), BINS - 1) / BINS
    bottom.bar(edges, calibration.counts, 1 / BINS, align="edge", color=GREY, edgecolor="white")
    bottom.set(xlabel="Confidence", ylabel="Answers")
    for axes in (top, bottom):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _grid(count: int, columns: int, size: tuple[float, float]) -> tuple[Figure, list[Any]]:
    rows = math.ceil(count / columns)
    figure = Figure((columns * size[0] + 0.6, rows * size[1] + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]

"""A figure that its source contradicts, or does not support."""

import re
from collections.abc import Iterator

from capsrel.checking import diagnostics
from capsrel.checking.diagnostics import ERROR, WARNING, Confirmation, Diagnostic, Related, Rule
from capsrel.checking.draft import Draft
from capsrel.checking.sources.figures import Figure
from capsrel.checking.sources.verdicts import (
    ATTRIBUTED,
    CONTRADICTED,
    DERIVED,
    FOUND,
    Verdict,
    verdicts,
)
from capsrel.text.contexts import MONTH

CONTRADICTION, NO_SUPPORT = "source-contradicted", "source-unsupported"
_DATE = re.compile(rf"{MONTH}\.? \d\d?\b|\d\d?(?:st|nd|rd|th)? {MONTH}")


def check(draft: Draft) -> Iterator[Diagnostic | Confirmation]:
    if draft.sources:
        yield from (_worded(one) for one in verdicts(draft) if one.outcome != ATTRIBUTED)


def _worded(verdict: Verdict) -> Diagnostic | Confirmation:
    quantity, counterpart = verdict.figure.quantity, verdict.counterpart
    written = _written(verdict.figure)
    if verdict.outcome == FOUND and counterpart:
        message = f"the source gives {_named(counterpart)}"
        return Confirmation("source-found", quantity, _places(counterpart), message)
    if verdict.outcome == DERIVED and (derivation := verdict.derivation):
        message = f"it follows from the source: {derivation.working}"
        return Confirmation("source-derived", quantity, _places(*derivation.operands), message)
    related = _places(counterpart, verdict.elsewhere)
    if verdict.conflict:
        theirs, ours, suggestion = verdict.conflict
        is_certain = verdict.outcome == CONTRADICTED
        message = f"the source {'gives' if is_certain else 'seems to give'} {theirs}, not {ours}"
        rule, severity = (CONTRADICTION, ERROR) if is_certain else (NO_SUPPORT, WARNING)
        return Diagnostic(rule, severity, quantity, message, suggestion=suggestion, related=related)
    if verdict.outcome == CONTRADICTED and counterpart:
        message = f"the source gives {_named(counterpart)}, not {written}"
        if verdict.elsewhere:
            message += f"; {_written(verdict.elsewhere)} is another figure in the source"
        right = verdict.right_value
        direction = "overstated" if verdict.figure.size > abs(right) else "understated"
        direction = direction if quantity.is_amount else diagnostics.INCONSISTENT
        suggestion = quantity.restated(right)
        return Diagnostic(CONTRADICTION, ERROR, quantity, message, direction, suggestion, related)
    message = f"the source does not give {written}"
    if verdict.elsewhere:
        message = f"the source seems to give {written} only for something else"
    if counterpart:
        message += f"; it may mean {_named(counterpart)}"
    return Diagnostic(
        NO_SUPPORT, WARNING, quantity, message, diagnostics.UNSUPPORTED, None, related
    )


def _named(figure: Figure) -> str:
    return f"{_written(figure)} ({figure.label})" if figure.label else _written(figure)


def _written(figure: Figure) -> str:
    """A figure's phrase. A day has its month with it."""
    quantity, text = figure.quantity, figure.document.text
    if quantity.kind == "date":
        for date in _DATE.finditer(text, max(quantity.start - 12, 0), quantity.end + 16):
            if date.start() <= quantity.start < date.end():
                return date[0]
    return quantity.text


def _places(*figures: Figure | None) -> tuple[Related, ...]:
    return tuple(Related(one.document, one.quantity.span) for one in figures if one)


RULES = (
    Rule(CONTRADICTION, ERROR, "The source gives another value for the same thing.", check),
    Rule(NO_SUPPORT, WARNING, "The source neither gives a figure nor implies it.", check),
)

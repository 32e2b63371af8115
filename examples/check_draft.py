"""Find the numerals of a draft that look wrong."""

import capsrel

DRAFT = """ACME shares rose 4.2% on Tuesday.
It sees Q2 revenue of $1380 mln vs $140 mln a year ago.
The board raised the quarterly dividend to $47 a share from $0.45."""

for finding in capsrel.load_checker(false_alarm_rate=0.02).check(DRAFT):
    if finding.flagged and not finding.disagrees_with:
        low, high = finding.expected
        print(f"Line {finding.line}: {finding.numeral} is {finding.verdict} ({low:g} to {high:g})")

"""Results as Markdown tables, and the exit status that they earn."""

import sys


class Report:
    def __init__(self) -> None:
        self.missed: list[str] = []

    def table(self, *headings: str) -> None:
        print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")

    def row(self, *cells: str, holds: bool = True) -> None:
        print(f"| {' | '.join(cells)} |{'' if holds else ' MISSED'}", flush=True)
        self.missed += [] if holds else [cells[0]]

    def exit(self) -> None:
        sys.exit(f"Missed: {'; '.join(self.missed)}" if self.missed else 0)


def whole(*values: float) -> list[str]:
    return [f"{value:,.0f}" for value in values]

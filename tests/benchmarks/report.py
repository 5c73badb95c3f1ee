"""A measured figure, and its row in the report."""

from dataclasses import dataclass

HEADER = "| Figure | Measured | From | Target | |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    most: float | None
    unit: str = ""
    source: str = ""

    @property
    def row(self):
        value = f"{self.value:,.0f}" if self.value >= 100 or isinstance(self.value, int) else f"{self.value:.3g}"
        target = "" if self.most is None else f"{self.most} {self.unit}".strip()
        verdict = "" if self.most is None else "met" if self.value <= self.most else "**missed**"
        return f"| {self.name} | {f'{value} {self.unit}'.strip()} | {self.source} | {target} | {verdict} |"


def ratio(name, subject, baseline, most, unit="ms"):
    return Figure(name, subject / baseline, most, source=f"{subject:,.1f} / {baseline:,.1f} {unit}")

"""A bar chart as SVG."""

from html import escape

WIDTH, MARGIN, LABELS, LONGEST_BAR, LINE = 640, 16, 130, 430, 22


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 13:.0f}" style="{style}">{escape(words)}</text>'


def bar_chart(unit: str, groups: dict[str, dict[str, float]]) -> str:
    """Each group has its own scale, and its first bar stands out."""
    parts, y = [], MARGIN
    for title, bars in groups.items():
        parts.append(text(MARGIN, y, f"{unit}: {title}", "font-weight:bold"))
        for index, (label, value) in enumerate(bars.items()):
            y += LINE
            width, colour = (
                LONGEST_BAR * value / max(bars.values()),
                "#9aa4af" if index else "#1f6feb",
            )
            parts += [
                text(MARGIN, y, label),
                f'<rect x="{LABELS}" y="{y}" width="{width:.0f}" height="16" fill="{colour}"/>',
                text(LABELS + width + 6, y, f"{value:,.0f}"),
            ]
        y += LINE + MARGIN
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([opening, *parts, "</svg>\n"])

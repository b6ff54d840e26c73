"""The start-up timeline as an SVG picture."""

import statistics
from collections.abc import Mapping, Sequence

COLOURS = ["#8da0cb", "#66c2a5", "#fc8d62", "#ffd92f"]
LEFT, WIDTH, ROW = 140, 560, 36


def timeline(seen: Mapping[str, Mapping[str, Sequence[float]]], phases: Sequence[str]) -> str:
    """One bar for each server; `seen` holds when each phase ended, in every round."""
    ends = {name: [statistics.median(figures[phase]) for phase in phases] for name, figures in seen.items()}
    scale = WIDTH / max(times[-1] for times in ends.values())
    height = ROW * (len(ends) + 1) + 12
    parts = [f'<rect width="{LEFT + WIDTH + 60}" height="{height}" fill="white"/>']

    def box(x: float, y: float, width: float, tall: float, colour: str) -> None:
        parts.append(f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{tall}" fill="{colour}"/>')

    def label(x: float, y: float, text: str, anchor: str = "start") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{text}</text>')

    for row, (name, times) in enumerate(ends.items()):
        top = 12 + row * ROW
        label(LEFT - 10, top + 17, name, "end")
        for begin, end, colour in zip([0.0, *times], times, COLOURS, strict=False):
            box(LEFT + begin * scale, top, (end - begin) * scale, 24, colour)
            if (end - begin) * scale > 24:
                label(LEFT + (begin + end) / 2 * scale, top + 17, f"{end - begin:.1f}", "middle")
        label(LEFT + times[-1] * scale + 6, top + 17, f"{times[-1]:.1f} s")
    for column, (phase, colour) in enumerate(zip(phases, COLOURS, strict=True)):
        box(LEFT + column * 145, height - 28, 12, 12, colour)
        label(LEFT + column * 145 + 17, height - 17, phase)
    size = f'width="{LEFT + WIDTH + 60}" height="{height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *parts, "</svg>\n"])

"""Draws the delays of small records behind a large one, as SVG."""

from math import log10

Series = list[tuple[float, float]]  # when each record was logged and how long it took, in seconds

LEFT, RIGHT, TOP, BOTTOM = 70, 690, 50, 310
SECONDS = 8
DECADES = ["0.1 ms", "1 ms", "10 ms", "100 ms", "1 s", "10 s"]
COLORS = ["#c2410c", "#1d4ed8"]


def x_of(seconds: float) -> float:
    return LEFT + (RIGHT - LEFT) * min(seconds / SECONDS, 1)


def y_of(delay: float) -> float:
    return BOTTOM - (BOTTOM - TOP) * log10(max(delay / 1e-4, 1)) / (len(DECADES) - 1)


def label(x: float, y: float, text: str, anchor: str = "middle", color: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{color}">{text}</text>'


def plot(lines: dict[str, Series]) -> str:
    middle = (LEFT + RIGHT) / 2
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 360" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="720" height="360" fill="white"/>',
        label(middle, 26, "Delay of small records behind an 8 MiB one, on a 10 Mbit/s link"),
        label(middle, 350, "seconds from logging the large record to logging the small one"),
    ]
    for power, name in enumerate(DECADES):
        y = y_of(1e-4 * 10**power)
        parts += [
            f'<path d="M{LEFT} {y:.0f}H{RIGHT}" stroke="#ddd"/>',
            label(LEFT - 8, y + 4, name, "end"),
        ]
    parts += [label(x_of(second), BOTTOM + 18, str(second)) for second in range(SECONDS + 1)]
    for (name, series), color in zip(lines.items(), COLORS):
        points = " ".join(f"{x_of(at):.0f},{y_of(delay):.0f}" for at, delay in series)
        at, delay = series[len(series) // 2]
        parts += [
            f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="1.5"/>',
            label(x_of(at), y_of(delay) - 20, name, color=color),
        ]
    return "\n".join([*parts, "</svg>\n"])

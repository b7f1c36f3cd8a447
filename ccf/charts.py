"""Charts as SVG that follows the reader's light or dark setting."""

import io
import re
from collections.abc import Mapping, Sequence
from threading import Lock

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

# Each colour on a light page, with its counterpart on a dark one.
INK, GRID = "#59625f", "#dfdcd3"
LINES = {"#14706b": "#63cfc4", "#b45f06": "#f2b25c", "#4a5fc1": "#9fb0ff", "#a8326e": "#f596c4", "#5c7a12": "#b5d46a"}
DARK = {INK: "#a3acab", GRID: "#343a3e"} | LINES
STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, so every script has its glyphs
    "text.parse_math": False,
    "font.size": 10,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GRID,
    "xtick.color": INK,
    "ytick.color": INK,
}
# An SVG in an image runs no script; this holds for one opened on its own too.
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_drawing = Lock()  # matplotlib's settings are global


def line_chart(
    series: Mapping[str, Sequence[Sequence[float]]], x_label: str, y_label: str, *, percent: bool = True
) -> str:
    """Each series is a list of (x, y). A legend names them if there are several."""
    with _drawing, matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(5.2, 2.9), layout="constrained")
        axes, colours, lines = figure.subplots(), list(LINES), []
        for index, points in enumerate(series.values()):
            xs, ys = [point[0] for point in points], [point[1] for point in points]
            dashes, size = ("-", "--", ":")[index // len(colours) % 3], 3.5 * (len(points) <= 40)
            colour = colours[index % len(colours)]
            lines += axes.plot(xs, ys, dashes, color=colour, marker="o", markersize=size, linewidth=2, clip_on=False)
        axes.set(xlabel=x_label, ylabel=y_label, xlim=(0, None), ylim=(0, 1 if percent else None))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y", color=GRID)
        axes.tick_params(length=0, pad=6)
        axes.spines[["top", "right", "left"]].set_visible(False)
        if len(series) > 1:
            figure.legend(lines, [f" {name}" for name in series], loc="outside upper left", ncols=2, frameon=False)
        drawn = io.StringIO()
        figure.savefig(drawn, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return _themed(drawn.getvalue())


def _themed(svg: str) -> str:
    svg = re.sub(rf"(?<=: )({'|'.join(DARK)})", lambda found: f"var(--c{found[0][1:]}, {found[0]})", svg)
    dark = "".join(f"--c{light[1:]}:{colour};" for light, colour in DARK.items())
    style = f"text{{font-family:system-ui,sans-serif!important}}@media(prefers-color-scheme:dark){{svg{{{dark}}}}}"
    return svg[svg.index("<svg") :].replace("</svg>", f"<style>{style}</style></svg>")

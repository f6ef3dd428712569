"""Six kinds of advice, placed by their measured bias and spread."""

from pgtheory.experiments.bias_variance import METHODS, SIZES, measure
from pgtheory.explorable import Figure, maximum

ROLES = ("plain", "plain", "plain", "plain", "natural", "greedy")
# Labels stand above or below the bars, so that they stay clear when a narrow panel moves them inwards.
SIDES = ("top right", "top right", "bottom right", "top right", "top left", "bottom left")


def figure() -> Figure:
    fig = Figure(
        "bias-variance",
        "Bias and spread, measured",
        "Six methods are placed by bias and spread. Four estimates of the plain gradient lie on the line of "
        "zero bias, with spreads that fall from the whole return to the sum over all actions. The natural "
        "gradient and the greedy step lie to the left of that line in small batches, and approach it in "
        "larger ones.",
    )
    size = fig.choice("episodes", [str(n) for n in SIZES], "episodes in a batch")
    errors = measure()
    panel = fig.panel(
        ("bias, as a share of the target", -0.7, 0.7),
        ("spread, as a share of the target", 0.1, 25),
        aspect=1.2,
        ylog=True,
        yticks={v: f"{v:g}" for v in (0.1, 0.3, 1, 3, 10)},
    )
    panel.vline(0)
    for i, (method, role, side) in enumerate(zip(METHODS, ROLES, SIDES, strict=True)):
        bias, spread, stderr = (fig.table(values[:, i], size) for values in errors)
        panel.polyline(
            [(bias - 3 * stderr, spread), (bias + 3 * stderr, spread)], role, dash="solid", width=1.5
        )
        panel.points(bias, spread, role, size=11)
        x = maximum(bias, 0.02) if side.endswith("right") else bias
        panel.text(x, spread * (1.17 if side.startswith("top") else 0.78), method, role, side)
        fig.expose(**{method.replace(" ", "_"): bias})
    return fig

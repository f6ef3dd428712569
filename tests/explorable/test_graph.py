"""The engine's arithmetic against NumPy and SciPy written by hand."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from pgtheory.explorable import Figure, clip, pick, sigmoid, where


@pytest.fixture
def fig():
    return Figure("test", "A test", "Nothing to see.")


def test_compiled_expressions_equal_sympys_own_values(fig):
    x = fig.slider("x", -3, 3, 0, "x")
    expressions = [
        (x - 2) ** 3 / (7 * (1 + x**2) ** sp.Rational(3, 2)) - sp.pi * x**12,
        sp.exp(-x) * sp.log(4 + x) + sp.tanh(x) * sp.tan(x) - 2**x,
        sp.atan2(sp.sin(x), sp.cos(2 * x)) + sp.acos(x / 4),
        sp.Piecewise(
            (x, (x > 0) & (x <= 1)), (-1, (x < -2) | sp.Eq(x, 2)), (sp.Abs(x) * sp.sign(x - 1), True)
        ),
        sp.Max(x, 1, -x) - sp.Min(x, 0) + sp.floor(x) + sp.Mod(x, 2),
    ]
    fig.expose(**{f"e{i}": expression for i, expression in enumerate(expressions)})
    for value in [-2.5, -1.25, 0.5, 1, 2, 2.75]:
        exact = [float(expression.subs(x, sp.Rational(value))) for expression in expressions]
        np.testing.assert_allclose(list(vars(fig.data(x=value)).values()), exact, rtol=1e-12)


def test_the_sigmoids_slope_is_finite_far_out(fig):
    x = fig.slider("x", -1000, 1000, 0, "x")
    fig.expose(slope=sigmoid(x).diff(x))
    assert [fig.data(x=value).slope for value in (-1000, 0, 1000)] == [0, 0.25, 0]


@pytest.mark.parametrize("make", [sp.erf, sp.loggamma, lambda x: sp.Integral(x, (x, 0, x))])
def test_a_function_off_the_whitelist_is_refused(fig, make):
    with pytest.raises(ValueError, match="cannot evaluate"):
        fig.let(make(fig.slider("x", 0, 1, 0, "x")))


def test_reductions_skip_gaps(fig):
    row, column = fig.index(3), fig.index(5)
    value = where(column < 2 * row, row + column**2)  # the first row is empty, then two values, then four
    fig.expose(
        **{name: getattr(fig, name)(value, column) for name in ["sum", "mean", "variance", "min", "max"]}
    )
    fig.expose(median=fig.quantile(value, column, 0.5), running=fig.cumsum(value, column))
    data = fig.data()
    reference = {"sum": np.sum, "mean": np.mean, "min": np.min, "max": np.max, "median": np.median}
    for name, reduce in (reference | {"variance": lambda values: np.var(values, ddof=1)}).items():
        np.testing.assert_allclose(getattr(data, name), [np.nan, reduce([1, 2]), reduce([2, 3, 6, 11])])
    assert data.running[2].tolist() == [2, 5, 11, 22, 22]


def test_a_table_is_read_by_choices_and_axes(fig):
    values = np.arange(24).reshape(4, 2, 3)
    which, short, long = fig.choice("which", ["a", "b"], "which"), fig.axis(1, 100, 3, log=True), fig.index(4)
    table = fig.table(values, long, which, short)
    fig.expose(table=table, middle=fig.at(table, short, 12), shifted=fig.nth(table, long, long + 1))
    data = fig.data(which="b")
    np.testing.assert_array_equal(data.table, values[:, 1].T)
    np.testing.assert_array_equal(data.middle, values[:, 1, 1])
    np.testing.assert_array_equal(data.shifted, values[[1, 2, 3, 3], 1].T)
    with pytest.raises(ValueError, match="shape"):
        fig.table(values, short, which, long)


def test_an_iteration_records_every_few_steps_and_freezes_when_it_stops_or_overflows(fig):
    replica, time = fig.index(3), fig.steps(6, every=2)
    run = fig.iterate(
        time,
        {"x": 1, "clock": 0},
        lambda state: {"x": state.x * pick(replica, 1, -3, 1e200), "clock": state.clock + time},
        stop=lambda state: state.x < -20,
    )
    fig.expose(**vars(run))
    data = fig.data()
    assert data.x.tolist() == [[1, 1, 1, 1], [1, 9, -27, -27], [1, 1e200, 1e200, 1e200]]
    assert data.stopped.tolist() == [[0, 0, 0, 0], [0, 0, 1, 1], [0, 1, 1, 1]]
    assert data.clock[0].tolist() == [0, 1, 6, 15]


def test_draws_have_their_distribution_and_are_independent(fig):
    row, column = fig.index(200), fig.index(200)
    fig.expose(a=fig.normal(row, column), b=fig.normal(row, column), flat=fig.uniform(row, column))
    data = fig.data()
    assert stats.kstest(data.a.ravel(), "norm").pvalue > 1e-3
    assert stats.kstest(data.flat.ravel(), "uniform").pvalue > 1e-3
    for other in data.b, fig.data(seed=1).a, np.roll(data.a, 1, 0), np.roll(data.a, 1, 1):
        assert abs(np.mean(data.a * other)) < 4 / 200
    np.testing.assert_array_equal(data.a, fig.data().a)


def test_mistakes_are_named(fig):
    x, grid = fig.slider("x", 0, 1, 0.5, "x"), fig.index(2000)
    panel = fig.panel(("x", 0, 1), ("y", 0, 1))
    mistakes = {
        "no value for y": lambda: fig.let(sp.Symbol("y") + x),
        "allows 2,000,000": lambda: fig.let(grid * fig.index(2000)),
        "from 1 to 20000": lambda: fig.steps(10**6),
        "from 0 to 1, not 2": lambda: fig.data(x=2),
        "No control is named z": lambda: fig.preset("bad", z=1),
        "name of its own": lambda: fig.slider("x", 0, 1, 0, "again"),
        "single numbers": lambda: fig.readout("g", clip(grid, 0, x)),
        "along=": lambda: panel.line(grid, fig.index(2)),
        "role must be": lambda: panel.points(x, x, "mauve"),
        "start does not define": lambda: fig.iterate(fig.steps(2), {"a": 0}, lambda state: {"b": 1}),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(ValueError, match=message):
            mistake()


def test_an_array_is_computed_again_only_after_a_control_behind_it_has_moved(fig):
    rate, shift = fig.slider("rate", 0, 2, 1, "rate"), fig.slider("shift", 0, 2, 0, "shift")
    run = fig.iterate(fig.steps(3), {"x": 1}, lambda state: {"x": rate * state.x})
    fig.expose(y=run.x + shift)
    first = fig.values()
    assert first[run.x.name] is fig.values(shift=1)[run.x.name]
    fig.data().y[:] = 9
    for settings, expected in [({"rate": 2}, [1, 2, 4, 8]), ({"shift": 1}, [2] * 4), ({}, [1] * 4)]:
        assert list(fig.data(**settings).y) == expected and list(first[run.x.name]) == [1] * 4

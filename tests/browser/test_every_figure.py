"""All that must hold of every figure, in one sweep. The tests find a new figure by themselves."""

from base64 import b64decode

import numpy as np
import pytest

from pgtheory import figures
from pgtheory.explorable import assets, markup


@pytest.fixture(scope="module")
def page(window):
    """One page for all the figures, which loads Plotly once."""
    with window().new_page() as page:
        page.set_content(f"<style>{assets.stylesheet()}</style><main></main>")
        page.add_script_tag(path=assets.plotly_path())
        page.add_script_tag(content=assets.script())
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        yield page


def shown(figure):
    """The name of every series that a reader sees."""
    names = [name for readout in figure.readouts for name in readout["series"]]
    names += [note["when"] for note in figure.notes]
    for panel in figure.panels:
        names += panel.ranges
        for mark in panel.marks:
            names += [name for name in [*mark.series.values(), *mark.scale, mark.heights] if name]
    return list(dict.fromkeys(names))


def ends(figure, values_of):
    """Settings that each take one control from its default to one of some values."""
    controls = figure.controls.values()
    return [{c.name: value} for c in controls for value in values_of(c) if value != c.default]


def check_parity(figure, driver, settings):
    """NumPy and the page's JavaScript compute the same numbers."""
    names, values = shown(figure), figure.values(**settings)
    arrays = driver.ask("computed", [figure.defaults | settings, names])
    for name, text in zip(names, arrays, strict=True):
        computed, expected = np.frombuffer(b64decode(text)), values[name].ravel()
        if not np.allclose(computed, expected, rtol=1e-9, atol=1e-9, equal_nan=True):
            np.testing.assert_allclose(computed, expected, 1e-9, 1e-9, err_msg=f"{name}, {settings}")


@pytest.mark.parametrize("name", figures.names())
def test_a_figure_computes_as_numpy_does_keeps_its_marks_in_view_and_answers_each_control(name, page, drive):
    figure = figures.load(name)
    assert figure.name == name and len(figure.description) > 60
    assert len(figure.to_plotly().data) == sum(len(panel.marks) for panel in figure.panels)

    page.bring_to_front()  # a tab in the background gets few frames
    page.locator("main").evaluate("(main, html) => { main.innerHTML = html; }", markup.embedded(figure))
    driver = drive(page, name)
    assert driver.idle_controls() == []

    # From here on the figure is hidden, so that it computes and does not draw.
    driver.element.evaluate("(figure) => { figure.style.display = 'none'; }")
    usual = [{}, *ends(figure, lambda c: range(len(c.options)) or (c.low, c.high)), *figure.presets.values()]
    for settings in usual:
        check_parity(figure, driver, settings)
        assert driver.ask("outOfView", [settings]) == []  # while the page still has these numbers
    assert driver.ask("outOfView", ends(figure, lambda control: control.allowed or ())) == []
    faults, page.faults = page.faults, []
    assert not faults

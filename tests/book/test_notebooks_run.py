"""Every notebook runs top to bottom as readers get it, wherever they leave its sliders."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from matplotlib import pyplot
from traitlets.config import Config

from pgtheory.explorable import Figure, picture
from pgtheory.publishing import sources
from pgtheory.publishing.notebooks import PROSE_TAG, Edition

PAGES = [page for page in sources.pages() if "{code-cell}" in page.read_text(encoding="utf-8")]


@pytest.fixture(scope="module")
def edition():
    return Edition({})


@pytest.fixture(scope="module")
def shell():
    """The kernel's own interpreter, in this process, so that the notebooks share their experiments."""
    config = Config(HistoryManager={"enabled": False}, InteractiveShell={"cache_size": 0})
    shell = InteractiveShell.instance(config=config)
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.stem}")
def test_a_notebook_runs_and_never_reads_a_slider(page, edition, shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PGTHEORY_STATIC", raising=False)
    pyplot.switch_backend("agg")
    shown, read, failures, display, values = [], [], [], Figure._ipython_display_, Figure.values

    def show(figure):
        display(figure)
        shown.append(figure)

    def evaluate(figure, **settings):
        if figure in shown and set(figure.controls) - set(settings):
            read.append(figure.name)
        return values(figure, **settings)

    def finished(result):  # also called for the inside of a solution's cell
        failures.extend(filter(None, [result.error_before_exec, result.error_in_exec]))

    monkeypatch.setattr(Figure, "_ipython_display_", show)
    monkeypatch.setattr(Figure, "values", evaluate)
    monkeypatch.setattr(picture, "picture", lambda *_, **__: b"")  # the build draws each of these pictures
    shell.reset()
    shell.events.register("post_run_cell", finished)
    try:
        for cell in (cell for cell in edition.notebook(page).cells if cell.cell_type == "code"):
            with capture_output() as captured:
                result = shell.run_cell(cell.source)
            assert not failures and "Traceback" not in captured.stdout and not captured.stderr, cell.source
            assert not read, cell.source
            assert result.result is not None or PROSE_TAG not in cell.metadata.get("tags", [])
    finally:
        shell.events.unregister("post_run_cell", finished)
        pyplot.close("all")
    named = [value for name, value in shell.user_ns.items() if isinstance(value, Figure) and name[0] != "_"]
    assert [figure.name for figure in shown if figure not in named] == []

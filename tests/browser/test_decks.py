"""The decks, as a lecturer works them: by keyboard or clicker, on a projector, and on paper."""

from io import BytesIO
from unicodedata import normalize

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from pgtheory.publishing import sources

DECKS = sorted(deck.stem for deck in sources.book_root().glob("book/course/slides/*.md"))
SLIDER = "pg-figure .pg-inputs > .pg-controls input[type=range]"
FAULTS = """() => {
  const slide = Reveal.getCurrentSlide();
  const kinds = ".pg-panel, .pg-legend, .pg-control, .pg-presets, .pg-readout, .pg-tools";
  const parts = [...slide.querySelectorAll(kinds)]
    .filter((part) => part.checkVisibility())
    .map((part) => {
      const contents = new Range();
      contents.selectNodeContents(part);
      const maySpill = part.matches(".pg-readout, .pg-control");
      return [part.className, (maySpill ? contents : part).getBoundingClientRect()];
    });
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
  const faults = parts.flatMap(([name, box], i) =>
    parts.slice(0, i).filter(([, other]) => meet(box, other)).map(([other]) => `${name} overlaps ${other}`));
  for (const field of slide.querySelectorAll("input.pg-setting")) {
    if (field.scrollWidth > field.clientWidth + 1) faults.push(`${field.value} is cut`);
  }
  const fits = slide.scrollWidth <= slide.clientWidth && slide.scrollHeight <= slide.clientHeight;
  const { right, bottom } = slide.getBoundingClientRect();
  return fits && right < 1281 && bottom < 721 ? faults : [...faults, "too large"];
}"""


@pytest.fixture
def open_deck(open_page, site):
    def open_(name="critic", at="h1"):
        page = open_page(
            (site / f"book/course/slides/{name}.html").as_uri(), viewport={"width": 1280, "height": 720}
        )
        page.wait_for_function("Reveal.isReady()")
        page.evaluate("async () => { await MathJax.startup.promise; await document.fonts.ready; }")
        go_to(page, at)
        return page

    return open_


def go_to(page, selector):
    page.locator(selector).first.evaluate(
        "(part) => { const at = Reveal.getIndices(part.closest('section')); Reveal.slide(at.h, at.v); }"
    )


def turns(page, key):
    """Return by how many slides a key moves the deck."""
    before = page.evaluate("Reveal.getSlidePastCount()")
    page.keyboard.press(key)
    return page.evaluate("Reveal.getSlidePastCount()") - before


def check_that_each_slide_prints_on_one_sheet(page):
    count = page.evaluate("Reveal.getTotalSlides()")
    sheets = PdfReader(BytesIO(page.pdf(prefer_css_page_size=True))).pages
    assert len(sheets) == count
    assert sum(bool(sheet.images) for sheet in sheets) == page.locator("pg-figure").count()
    texts = [normalize("NFKC", sheet.extract_text()) for sheet in sheets]
    for answer in page.locator("details.fold > p:first-of-type").all_text_contents():
        word = max(filter(str.isalpha, answer.split()), key=len)
        assert any(word in text for text in texts if "Answer" in text)


def check_that_a_control_keeps_only_the_keys_that_it_uses(page):
    go_to(page, SLIDER)
    page.wait_for_selector("section.present:not(.stack) pg-figure[data-drawn]")
    slider = page.locator(SLIDER).first
    slider.press("Home")
    lowest = float(slider.input_value())
    assert turns(page, "ArrowRight") == 0
    assert float(slider.input_value()) > lowest
    assert turns(page, "PageUp") == -1

    go_to(page, SLIDER)
    page.click("section.present:not(.stack) [data-tool=reset]")
    assert turns(page, "Space") == 0
    assert turns(page, "ArrowLeft") == -1


def check_that_each_slide_fits_the_screen(page):
    go_to(page, "h1")
    page.evaluate("Reveal.configure({fragments: false})")
    page.evaluate("document.querySelectorAll('details.fold').forEach((fold) => { fold.open = true; })")
    faults = {}
    for number in range(1, page.evaluate("Reveal.getTotalSlides()") + 1):
        if found := page.evaluate(FAULTS):
            faults[number] = found
        for choice in page.locator("section.present:not(.stack) pg-question [type=radio]").all():
            choice.evaluate("(radio) => { radio.click(); radio.form.requestSubmit(); }")
            if found := page.evaluate(FAULTS):
                faults[number, "answered"] = found
        page.keyboard.press("ArrowRight")
    assert page.evaluate("Reveal.isLastSlide()")
    assert faults == {}


@pytest.mark.parametrize("name", DECKS)
def test_a_deck_is_typeset_prints_shares_the_keys_and_fits_the_screen(open_deck, name):
    page = open_deck(name)
    assert page.locator(".math:not(:has(mjx-container)), mjx-merror").all_text_contents() == []
    check_that_each_slide_prints_on_one_sheet(page)
    check_that_a_control_keeps_only_the_keys_that_it_uses(page)
    check_that_each_slide_fits_the_screen(page)


def test_a_figure_keeps_clear_of_itself_at_each_preset_and_with_all_its_controls(open_deck):
    page = open_deck(at="#fig-compatible-projection")
    page.wait_for_selector("#fig-compatible-projection[data-drawn]")
    for button in page.locator("#fig-compatible-projection :is([data-preset], summary)").all()[::-1]:
        button.click()
        page.wait_for_function(f"({FAULTS})().length === 0")


def test_tab_stays_on_the_slide_that_is_shown(open_deck):
    page = open_deck(at="pg-figure")
    assert turns(page, "PageUp") == -1
    for _ in range(6):
        page.keyboard.press("Tab")
        assert page.evaluate("!document.activeElement.closest('section:not(.present)')")
    assert turns(page, "ArrowRight") == 1


def test_an_answer_opens_by_space_and_by_a_clicker(open_deck):
    page = open_deck(at="details.fold")
    answer = page.locator("details.fold").first
    answer.locator("summary").focus()
    assert turns(page, "Space") == 0
    expect(answer).to_have_js_property("open", True)
    page.wait_for_selector("details.fold + .fragment.visible", state="attached")
    for key, is_open in [("PageUp", False), ("PageDown", True)]:
        assert turns(page, key) == 0
        expect(answer).to_have_js_property("open", is_open)
    assert turns(page, "ArrowRight") == 1


def test_a_refused_value_fits_the_slide_and_escape_leaves_its_field(open_deck):
    page = open_deck(at=SLIDER)
    field = page.locator(f"{SLIDER} + .pg-setting").first
    field.fill("a word")
    field.press("Enter")
    expect(page.locator(".pg-refusal")).to_be_visible()
    page.wait_for_function(f"({FAULTS})().length === 0")
    assert turns(page, "Escape") == 0 and not page.evaluate("Reveal.isOverview()")
    assert turns(page, "ArrowLeft") == -1


def test_a_clicker_takes_a_figure_back_to_the_decks_full_screen_and_turns_the_slide(open_deck):
    page = open_deck(at="pg-figure")
    page.keyboard.press("f")
    page.wait_for_function("document.fullscreenElement")
    page.locator("[data-tool=expand]").first.press("Enter")
    page.wait_for_selector("pg-figure:fullscreen")
    before = page.evaluate("Reveal.getSlidePastCount()")
    page.keyboard.press("PageUp")
    page.wait_for_function(f"Reveal.getSlidePastCount() === {before - 1}")
    assert page.evaluate("document.fullscreenElement.contains(document.querySelector('.slides'))")

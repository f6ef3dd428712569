"""The map of the report lists every item, and each link leads to that item."""

import re
from urllib.parse import urlsplit

import pytest

from pgtheory.publishing import sources
from tests.book.parsed import parse

BOXES = {"Definition": 6, "Theorem": 8, "Lemma": 1, "Example": 17, "Algorithm": 1, "Conclusion": 4}
FIGURES = {1: 3, 2: 5, 3: 6}
LABELS = [
    *(f"{kind} {number}" for kind, count in BOXES.items() for number in range(1, count + 1)),
    *(f"Figure {chapter}.{number}" for chapter, count in FIGURES.items() for number in range(1, count + 1)),
    "Table 1.1",
    *(f"A.1.{number}" for number in range(1, 7)),
    "A.2",
    "A.3",
]


@pytest.fixture(scope="module")
def links(site):
    page = site / "book/reference/map.html"
    anchors = parse(page).select("article td:first-child a")
    return {
        a.get_text(): (page.parent / urlsplit(a["href"]).path, urlsplit(a["href"]).fragment) for a in anchors
    }


@pytest.mark.parametrize("label", LABELS)
def test_the_map_leads_to_each_item_of_the_report(links, label):
    path, fragment = links[label]
    article = parse(path.resolve()).article
    target = article.find(id=fragment)
    if label.split()[0] in BOXES:
        assert re.match(rf"{label}\b", target.get_text().strip())
    else:
        assert target is not None
        text = re.sub(r"Figures (\S+) and ", r"Figure \1, Figure ", " ".join(article.get_text().split()))
        assert label in text


def test_every_entry_of_the_bibliography_is_cited():
    book = sources.book_root() / "book"
    entries = "".join(file.read_text(encoding="utf-8") for file in book.rglob("*.bib"))
    keys = set(re.findall(r"^@\w+\{([^,]+),", entries, re.MULTILINE))
    text = "".join(page.read_text(encoding="utf-8") for page in sources.pages())
    assert {
        key.strip() for group in re.findall(r"\{cite:\w+\}`([^`]+)`", text) for key in group.split(",")
    } == keys

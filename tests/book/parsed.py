"""The pages of the built book, each parsed once."""

from functools import cache

from bs4 import BeautifulSoup


@cache
def parse(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")

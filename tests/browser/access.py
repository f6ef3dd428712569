"""Check a page with axe, in both themes, without asking it the same question twice."""

from importlib.resources import files

AXE = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# With preload, axe fetches the stylesheets again, and asks for an imported one at the wrong address.
SERIOUS = """async (rules) =>
  (await axe.run("article.bd-article", {resultTypes: ["violations"], preload: false, ...rules})).violations
  .filter(({impact}) => ["serious", "critical"].includes(impact))
  .flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html.slice(0, 200)}`))"""
THIN_OUT = """() => {
  const [first, ...others] = document.querySelectorAll("mjx-container");
  const formulas = [...(first?.querySelectorAll("mjx-math, math") ?? []), ...others];
  const sizes = formulas.map((formula) => formula.getBoundingClientRect());
  formulas.forEach((formula, i) => {
    formula.replaceChildren(formula.textContent);
    const [width, height] = [sizes[i].width, sizes[i].height].map((size) => `${size}px`);
    Object.assign(formula.style, {display: "inline-block", overflow: "clip", width, height});
  });
  const shapes = document.querySelectorAll(".pg-plot svg :is(g, path, defs):not(:has(text))");
  for (const shape of shapes) shape.remove();
  for (const code of document.querySelectorAll("article .highlight pre")) {
    const kinds = new Set();
    for (const token of code.querySelectorAll(":scope > span[class]")) {
      const kind = token.className + /\\w\\w/.test(token.textContent);
      if (kinds.has(kind)) token.replaceWith(token.textContent);
      kinds.add(kind);
    }
    code.normalize();
  }
}"""
# A text's look is its own ink and all the grounds under it. A link must also differ from the ink round it.
CHOOSE_TEXTS = """(sound) => {
  const ink = (element) => {
    const {color, fill, fontSize, fontWeight, textDecorationLine} = getComputedStyle(element);
    const size = parseFloat(fontSize); // Large text needs less contrast, from 14 or 18 points by its weight.
    return [color, fill, size >= 18.6, size >= 24, fontWeight >= 700, textDecorationLine];
  };
  const known = new Map();
  const grounds = (element) => {
    if (element && !known.has(element)) {
      const {backgroundColor, backgroundImage, opacity, filter, position} = getComputedStyle(element);
      const ground = [backgroundColor, backgroundImage, opacity, filter, position === "absolute"].join();
      const isClear = ground === "rgba(0, 0, 0, 0),none,1,none,false";
      known.set(element, grounds(element.parentElement) + (isClear ? "" : ground));
    }
    return known.get(element) ?? "";
  };
  const [seen, fresh] = [new Set(sound), []];
  const chosen = [...document.querySelectorAll("article *")].filter((element) => {
    const text = [...element.childNodes].map((node) => (node instanceof Text ? node.data : "")).join(" ");
    const field = element.matches("input, select, textarea");
    if (!(field || text.trim()) || !element.checkVisibility()) return false;
    const link = element.closest("a");
    const look = String([
      ink(element),
      grounds(element),
      link && [ink(link), ink(link.parentElement), link.parentElement.tagName],
      // Axe passes over a single symbol, and over all that is disabled.
      /\\w\\w/.test(text),
      element.closest("[aria-disabled=true], :disabled") !== null,
      field && element.type,
    ]);
    return !seen.has(look) && seen.add(look) && fresh.push(look);
  });
  for (const element of chosen) element.dataset.measured = "";
  return fresh;
}"""
# To find what lies under one text, axe places every element of the page in a grid.
KEEP_CHOSEN = """() => {
  const blocks = document.querySelectorAll("article section > :not(section), .bd-docs-nav > *");
  for (const block of blocks) if (!block.matches("[data-measured], :has([data-measured])")) block.remove();
  axe.configure({rules: [
    {id: "color-contrast", selector: "[data-measured]"},
    {id: "link-in-text-block", selector: "a[href]:is([data-measured], :has([data-measured]))"},
  ]});
}"""
SET_THEME = "(theme) => { document.documentElement.dataset.theme = theme; }"
sound_looks = set()


def thin_out(page):
    """Axe is slow on the thousands of boxes in formulas, plots and code, which repeat a few structures.

    So a formula becomes one box with its spoken text, a plot loses the shapes that have no text, and a
    listing keeps the colour of only its first token of each kind.
    """
    page.evaluate(THIN_OUT)


def faults(page):
    """Return the serious faults, and leave the page in pieces.

    Colour is slow to check, so a look that has passed is not measured again.
    """
    page.evaluate(AXE)
    page.add_style_tag(content="* { transition: none !important; }")
    found = page.evaluate(SERIOUS, {"rules": {rule: {"enabled": False} for rule in COLOUR_RULES}})
    looks = {}
    for theme in "light", "dark":
        page.evaluate(SET_THEME, theme)
        looks[theme] = page.evaluate(CHOOSE_TEXTS, list(sound_looks))
    page.evaluate(KEEP_CHOSEN)
    for theme in filter(looks.get, looks):
        page.evaluate(SET_THEME, theme)
        found += page.evaluate(SERIOUS, {"runOnly": COLOUR_RULES})
    if not found:
        sound_looks.update(*looks.values())
    return found

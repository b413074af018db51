import pytest

AWKWARD = ["<b>", "[kW]", "a|b", "50%_$", "$x$", "=1+1", "_x_ *y* `z`", "a\\b & {c} #1 ~^", "冷冻水温度"]


@pytest.fixture(scope="session")
def awkward():
    """Names that mean something to HTML, rich, Markdown, LaTeX, matplotlib or a spreadsheet."""
    return AWKWARD

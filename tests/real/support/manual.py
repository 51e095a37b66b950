"""Options as the manual gives them, so that the tests run what it says."""

import re
import shlex

from support.paths import ROOT


def documented_options(page: str, row: str) -> list[str]:
    """The options in the second cell of the table row whose first cell is `row`."""
    text = (ROOT / "docs" / page).read_text()
    (cell,) = re.findall(rf"^\| {re.escape(row)} \| (`--[^`]*`|None) \|", text, re.MULTILINE)
    return [] if cell == "None" else shlex.split(cell.strip("`"))


def recipe(service: str) -> list[str]:
    return documented_options("recipes.md", service)


def documented_hooks(registry: str) -> list[str]:
    """The options in the first code block under that heading of registries.md."""
    text = (ROOT / "docs/registries.md").read_text()
    return shlex.split(text.split(f"\n## {registry}\n")[1].split("```sh\n")[1].split("```")[0])

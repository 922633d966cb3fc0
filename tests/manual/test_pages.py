"""The manual's links, and the README's example."""

import json
import re

import pytest

from tests.support.documents import examples, shell
from tests.support.sandbox import KEY
from tests.support.shared import CHECKOUT

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*/*.md")])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    """Each as the file that it leads to, and the anchor there."""
    for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page).lower(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


def test_the_readme_lists_every_page():
    readme = CHECKOUT / "README.md"
    assert set(PAGES) - {file for file, _ in links(readme)} == {readme}


def test_the_readmes_post_gets_the_answer_that_it_shows(embedded_sandbox, tmp_path):
    script = "curl --silent" + examples("README.md", "sh").partition("\ncurl")[2]
    answer = json.loads(shell(script, tmp_path, url=embedded_sandbox.url, api_key=KEY))
    shown = json.loads(examples("README.md", "json"))
    assert (answer["state"], answer["issued"]) == (shown["state"], shown["issued"])
    assert shown["documents"][0].items() <= answer["documents"][0].items()

"""The docs name only files, sections and options that exist."""

import re
import shlex
from pathlib import Path

import pytest

from mmhri.cli import build_parser

ROOT = Path(__file__).parents[2]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "configs/*/*.md", "mmhri/weights/*.md")
    for path in sorted(ROOT.glob(pattern))
]


def anchors(path):
    titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_paths_and_commands(page):
    text = (ROOT / page).read_text("utf-8")
    for link, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / link if link else ROOT / page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    for path in re.findall(
        r"(?<![\w/])(?:configs|deploy|tools|benchmarks)/[\w./-]+\.(?:py|sh)", text
    ):
        assert (ROOT / path).is_file()
    for command in re.findall(r"(?:^|&& )mmhri (\w.*)", "\n".join(text.split("```")[1::2]), re.M):
        build_parser().parse_args(shlex.split(command, comments=True))

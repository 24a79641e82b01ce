"""The manual's `python` and `sh` blocks run as they stand, each page's in order."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cluster.harness import Cluster
from tests.commands import RWT, plain_environment

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```output\n(.*?)^```)?", re.S | re.M)


def as_script(page):
    """One Python program, so that a block may use the names and files of those before it."""
    lines = ["import contextlib as _contextlib, io as _io, subprocess as _subprocess"]
    for language, code, shown in BLOCK.findall(page.read_text()):
        if language == "python":
            lines.append("with _contextlib.redirect_stdout(_io.StringIO()) as _captured:")
            lines += [f"    exec({code!r})", "_printed = _captured.getvalue()"]
        else:
            command = ["bash", "-euo", "pipefail", "-c", code]
            lines.append(f"_printed = _subprocess.check_output({command!r}, text=True)")
        if shown:
            lines.append(f"assert _printed == {shown!r}, _printed")
    return "\n".join(lines)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_a_pages_code_runs_and_prints_what_the_page_shows(page, tmp_path, request):
    environment = plain_environment()
    if any(
        re.search(r"Client\(|RWT_REDIS_URL|rwt submit", b[1])
        for b in BLOCK.findall(page.read_text())
    ):
        cluster = Cluster(tmp_path / "cluster", allowed_roots=tmp_path)
        request.addfinalizer(cluster.close)
        environment = cluster.environment()
    environment["PATH"] = f"{RWT.parent}{os.pathsep}{environment['PATH']}"
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "page.py").write_text(as_script(page))
    runpy.run_path(str(ROOT / "examples/make_graphs.py"))["main"](tmp_path)
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def links_of(page):
    """The file and any heading that each link names."""
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, heading


def headings_of(page):
    """As GitHub spells them in a link."""
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    broken = [
        (target, heading)
        for target, heading in links_of(page)
        if not target.exists() or (heading and heading not in headings_of(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {target for target, _ in links_of(readme)} == {readme}


@pytest.mark.parametrize("name", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_the_files_that_a_guide_to_the_code_names_exist(name):
    folders = "shared", "producer", "workers", "tests"
    paths = [path.as_posix() for folder in folders for path in (ROOT / folder).rglob("*")]
    named = re.findall(r"`([\w/]+\.(?:py|lua)|[\w/]+(?=/`))", (ROOT / name).read_text())
    named = [each for each in named if not (ROOT / each).exists()]
    assert [each for each in named if not any(path.endswith(f"/{each}") for path in paths)] == []

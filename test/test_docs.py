import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob('*.md'), *ROOT.glob('docs/*.md'), *ROOT.glob('scene_graph_ros/**/*.md')]


def test_the_generated_files_are_up_to_date():
    for path, written in runpy.run_path(ROOT / 'tools/write_reference.py')['FILES'].items():
        assert path.read_text() == written(path.read_text()), 'run tools/write_reference.py'


def test_every_stored_format_is_in_the_reference():
    code = ''.join(path.read_text() for path in ROOT.glob('scene_graph_ros/**/*.py'))
    ours = set(re.findall(r"(?:FORMAT|format).*'(scene_graph\w*)'", code))
    listed = re.findall(
        r'^\| `(scene_graph\w*)` \|', (ROOT / 'docs/reference.md').read_text(), re.M
    )
    assert ours == set(listed)


@pytest.mark.parametrize('page', PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r'\]\((?!http)([^)#]*)#?([^)]*)\)', page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r'^#+ (.*)', target.read_text(), re.M)
            assert anchor in [re.sub(r'[^\w -]', '', h.lower()).replace(' ', '-') for h in headings]

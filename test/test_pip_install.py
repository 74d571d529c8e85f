"""`tools/pip_install.sh` falls back on pip. A folder stands for the index."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

SCRIPT = Path(__file__).parents[1] / 'tools/pip_install.sh'
INFO = 'widget-1.0.dist-info'
FILES = {
    'METADATA': 'Metadata-Version: 2.1\nName: widget\nVersion: 1.0\nRequires-Dist: left-out\n',
    'WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'RECORD': '',
}


@pytest.mark.parametrize('reason', ['another index', 'uv fails'])
def test_pip_installs_exactly_what_is_listed_where_uv_cannot(reason, tmp_path):
    (folder := tmp_path / 'widget').mkdir()
    with ZipFile(folder / (name := 'widget-1.0-py3-none-any.whl'), 'w') as wheel:
        for file, text in FILES.items():
            wheel.writestr(f'{INFO}/{file}', text)
    (folder / 'index.html').write_text(f'<!doctype html><a href="{name}">{name}</a>')
    settings = {
        'another index': {'PIP_INDEX_URL': tmp_path.as_uri()},
        'uv fails': {'PIP_NO_INDEX': '1', 'PIP_FIND_LINKS': str(folder)},
    }[reason]
    settings |= {'PIP_CONFIG_FILE': os.devnull, 'PIP_DISABLE_PIP_VERSION_CHECK': '1'}
    others = {key: value for key, value in os.environ.items() if not key.startswith('PIP_')}
    subprocess.run(
        [SCRIPT, sys.executable, '--target', tmp_path / 'site', 'widget==1.0'],
        env={**others, **settings, 'UV_OFFLINE': '1', 'UV_NO_CACHE': '1'},
        check=True,
    )
    assert (tmp_path / 'site' / INFO / 'INSTALLER').read_text().strip() == 'pip'

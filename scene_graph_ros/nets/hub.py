"""The files of a pretrained model, from a folder or from huggingface.co."""

import json
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    list_repo_files,
)
from huggingface_hub.errors import LocalEntryNotFoundError

from scene_graph_ros.errors import InputError, first_line, log

# What `transformers` reads. A repository often has the same weights in other formats too.
USED = ('model*.safetensors', '*.json', '*.txt', '*.model')
NOTABLE = 1e6  # bytes
# People set this very high for a slow mirror, and past 24 days it overflows in the hub's client.
constants.HF_HUB_ETAG_TIMEOUT = PATIENCE = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)


def model_file(model: str, name: str) -> Path:
    """The path of a model's file. It is downloaded only if it is not on disk yet."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder / name
    with suppress(LocalEntryNotFoundError):
        return Path(hf_hub_download(model, name, local_files_only=True))
    size = get_hf_file_metadata(hf_hub_url(model, name), timeout=PATIENCE).size or 0
    if size > NOTABLE:
        log.warning(f'downloading {name} of {model}, {size / 1e6:,.0f} MB; this happens once')
    return Path(hf_hub_download(model, name))


def download(model: str, names: Sequence[str] = ()) -> list[Path]:
    """Fetch these files of a model, or with no `names` all that `transformers` would read.

    The weights come last, so if they are on disk, the rest is too.
    """
    names = names or [
        name
        for name in list_repo_files(model)
        if '/' not in name and any(fnmatch(name, pattern) for pattern in USED)
    ]
    return [model_file(model, name) for name in sorted(names, key=lambda n: 'safetensors' in n)]


def model_type(model: str, setting: str) -> str:
    """The architecture that its config names, such as `siglip` or `detr`."""
    try:
        return str(json.loads(model_file(model, 'config.json').read_bytes())['model_type'])
    except Exception as error:  # the hub and the reader have errors of their own
        raise unloadable(model, setting, error) from error


def unloadable(model: str, setting: str, error: Exception) -> InputError:
    return InputError(
        f'cannot load the model {model!r} ({first_line(error).partition(". ")[0]}); set '
        f'{setting} to a model on huggingface.co or a folder with safetensors weights. For a '
        'robot with no network, run scene-graph prepare while it has one'
    )

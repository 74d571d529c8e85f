"""`scene-graph prepare`."""

import logging
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

from scene_graph_ros.config import Config
from scene_graph_ros.errors import log
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.localization import warmup as localization
from scene_graph_ros.mapping import warmup as mapping
from scene_graph_ros.nets.hub import download, model_type, unloadable
from scene_graph_ros.planning import warmup as planning
from scene_graph_ros.rendering.goal_image import warmup as imaging
from scene_graph_ros.rendering.ldi import warmup as layers

SIGLIP_FILES = ('config.json', 'model.safetensors', 'tokenizer.model')


def models_of(config: Config) -> dict[str, str]:
    """Each pretrained model that these settings may load, with the setting that names it."""
    settings = {'goal.embedder': config.goal.embedder}
    settings |= {
        f'images.{key}': getattr(config.images, key)
        for key in ('encoder', 'segmenter', 'depth_model')
    }
    for key in ('embedder', 'photo_model', 'model') if config.detector.enabled else ():
        settings[f'detector.{key}'] = getattr(config.detector, key)
    return {model: key for key, model in settings.items() if plain(model) not in ('', 'none')}


def fetch(model: str, setting: str) -> int:
    """The bytes that it takes on disk."""
    siglip = model_type(model, setting) == 'siglip'
    if (folder := Path(model).expanduser()).is_dir():
        return sum(file.stat().st_size for file in folder.glob('*.safetensors'))
    try:
        files = download(model, SIGLIP_FILES if siglip else ())
    except Exception as error:  # the hub has errors of its own
        # With no network its files cannot be listed, but an earlier run may have fetched them.
        weights = None if siglip else try_to_load_from_cache(model, 'model.safetensors')
        if not isinstance(weights, str):
            raise unloadable(model, setting, error) from error
        files = [Path(weights)]
    return sum(file.stat().st_size for file in files)


def _compile(level: int, *warm_ups: Callable[[], None]) -> None:
    log.setLevel(level)
    for warm_up in warm_ups:
        warm_up()


def prepare_all(config: Config) -> None:
    print('Compiling the kernels and fetching the models; the first time takes a few minutes')
    # The compiler uses one core, so two processes share the work while this one downloads. Only one
    # reports its progress, or two counts would mix.
    with ProcessPoolExecutor(2, get_context('fork')) as pool:
        compiled = [
            pool.submit(_compile, logging.INFO, mapping.warm_up, localization.warm_up),
            pool.submit(_compile, logging.ERROR, layers.warm_up, planning.warm_up, imaging.warm_up),
        ]
        for model, setting in models_of(config).items():
            print(f'{setting}: {model}, {fetch(model, setting) / 1e6:,.0f} MB', flush=True)
        from scene_graph_ros.nets.eight_bit import has_eight_bits  # torch must load after the fork

        log.setLevel(logging.ERROR)
        has_eight_bits()  # the check compiles the 8-bit layers' kernels
        for part in compiled:
            part.result()
    print('Ready: with these settings, only training needs a network from now on')

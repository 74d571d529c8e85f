"""`scene-graph train`."""

from pathlib import Path
from typing import TYPE_CHECKING

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.graph.vocabulary import plain

if TYPE_CHECKING:
    from scene_graph_ros.training.loop import Course

MODELS = ('shapes', 'layout', 'tidy', 'sgpn', 'graphs', 'priors')


def train_to(
    model: str,
    data: Path | None,
    out: Path,
    steps: int | None,
    device: str,
    seed: int,
    config: Config,
) -> None:
    if (model := plain(model)) not in MODELS:
        raise InputError(f'{unknown("model", model, MODELS)} There are {", ".join(MODELS)}')
    if model == 'tidy':
        from scene_graph_ros.training.tidy import fit_preferences

        path = fit_preferences(data, out, config.goal.embedder)
    elif model == 'priors':
        from scene_graph_ros.training.priors import fit_priors

        path = fit_priors(data, out)
    else:
        import torch

        from scene_graph_ros.nets.device import choose_device
        from scene_graph_ros.training.loop import fit

        chosen = choose_device(device, '--device')
        torch.manual_seed(seed)
        course = _course(model, data, out, steps)
        path = fit(course, out, steps or course.steps, chosen, seed)
    setting = 'detector.weights' if model == 'sgpn' else 'goal.weights'
    print(f'wrote {path}; use it with --set {setting}={out}')


def _course(model: str, data: Path | None, out: Path, steps: int | None) -> 'Course':
    if model == 'shapes':
        from scene_graph_ros.training.shapes import ShapeCourse

        return ShapeCourse(data)
    if model == 'sgpn':
        from scene_graph_ros.training.sgpn import SgpnCourse

        return SgpnCourse(data, out)
    if model == 'graphs':
        from scene_graph_ros.training.graph_gen import GraphGenCourse

        return GraphGenCourse(data, steps)
    from scene_graph_ros.training.layout import LayoutCourse

    return LayoutCourse(data, str(out) * any(out.glob('*.safetensors')), steps)

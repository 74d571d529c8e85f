"""`scene-graph train`."""

from importlib import import_module
from typing import TYPE_CHECKING

from scene_graph_ros import extras
from scene_graph_ros.cli.output import Job
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.nets import stored

if TYPE_CHECKING:
    from scene_graph_ros.research.training.images import Recipe
    from scene_graph_ros.research.training.loop import TrainingTask

# The module and the class of each image network's task.
OF_IMAGES = {
    'inpaint': ('inpainting', 'InpaintTask'),
    'objects': ('objects', 'ObjectsTask'),
    'depth': ('depth', 'DepthTask'),
    'simsg': ('simsg', 'SimsgTask'),
}
OF_MAPS = ('instances', 'affinity', 'sgpn')
MODELS = (*OF_MAPS, 'shapes', 'layout', 'tidy', 'graphs', 'priors', 'shadows', *OF_IMAGES)


def job_of(model: str, recipe: 'Recipe', steps: int | None, seed: int) -> Job:
    """The job for the overwrite rule. Other steps, seeds or sizes do not replace old weights."""
    model, options = plain(model), {'--fresh': recipe.fresh, '--paper': recipe.paper}
    options |= {f'--steps {steps}': bool(steps), f'--seed {seed}': bool(seed)}
    command = ' '.join(['train', model, *(text for text, given in options.items() if given)])
    tuned = model in OF_IMAGES and recipe.tuning
    start = stored.path_of(model, recipe.config.images.weights) if tuned else None
    return Job(command, [f'{model}.safetensors'], recipe.data, [start])


def train_to(model: str, recipe: 'Recipe', steps: int | None, seed: int) -> None:
    if (model := plain(model)) not in MODELS:
        raise InputError(f'{unknown("model", model, MODELS)} There are {", ".join(MODELS)}')
    if (recipe.fresh or recipe.paper) and model not in OF_IMAGES:
        raise InputError(f'--fresh and --paper are only for {", ".join(OF_IMAGES)}')
    if model == 'tidy':
        from scene_graph_ros.research.training.tidy import fit_preferences

        path = fit_preferences(recipe.data, recipe.out, recipe.config)
    elif model == 'priors':
        extras.require('train', 'train priors')
        from scene_graph_ros.research.training.priors import fit_priors

        path = fit_priors(recipe.data, recipe.out)
    else:
        import torch

        from scene_graph_ros.nets.device import choose_device
        from scene_graph_ros.research.training.loop import fit, in_turn, team

        with team(choose_device(recipe.config.compute.device, '--device')) as device:
            torch.manual_seed(seed)
            task = in_turn(lambda: _task_for(model, recipe, steps))
            path = fit(task, recipe.out, steps or task.steps, device, seed)
    group = (
        'detector' if model in OF_MAPS else 'images' if model in (*OF_IMAGES, 'shadows') else 'goal'
    )
    switch = {'layout': ' --set goal.network=true', 'shapes': ' --set goal.shapes=generated'}
    print(f'wrote {path}; use it with --set {group}.weights={recipe.out}{switch.get(model, "")}')


def _task_for(model: str, recipe: 'Recipe', steps: int | None) -> 'TrainingTask':
    data, out = recipe.data, recipe.out
    if model in OF_IMAGES:
        module, name = OF_IMAGES[model]
        return getattr(import_module(f'scene_graph_ros.research.training.{module}'), name)(recipe)
    if data and model in ('instances', 'affinity', 'shadows'):
        raise InputError(f'{model} learns from simulated rooms only; leave out --data {data}')
    if model == 'shadows':
        from scene_graph_ros.research.training.shadows.task import ShadowTask

        return ShadowTask(out, steps)
    if model in ('instances', 'affinity'):
        from scene_graph_ros.research.training.affinity import AffinityTask
        from scene_graph_ros.research.training.instances import InstanceTask

        return (InstanceTask if model == 'instances' else AffinityTask)(out, recipe.config, steps)
    if model == 'shapes':
        from scene_graph_ros.research.training.shapes import ShapeTask

        return ShapeTask(data)
    if model == 'sgpn':
        from scene_graph_ros.research.training.sgpn import SgpnTask

        return SgpnTask(data, out)
    if model == 'graphs':
        from scene_graph_ros.research.training.graph_gen import GraphGenTask

        return GraphGenTask(data, steps)
    from scene_graph_ros.research.training.layout import LayoutTask

    return LayoutTask(data, str(out) * any(out.glob('*.safetensors')), steps)

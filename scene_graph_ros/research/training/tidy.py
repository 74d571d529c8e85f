"""Fitting Housekeep's votes to text embeddings, so that they reach things it never asked about."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import make_folder
from scene_graph_ros.geometry.arrays import Scores
from scene_graph_ros.graph.vocabulary import UNNAMED, kinds, plain
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.words import words
from scene_graph_ros.planning.tidying.belonging.preferences import MODEL, PROBE, fit_votes

TRUST = 0.9  # in ten people's votes on the thing itself, against what like things got


class Housekeep(NamedTuple):
    """`ranks` is (place, object, person): positive for a tidy place, negative for an untidy one."""

    places: list[str]
    objects: list[str]
    ranks: Scores

    @classmethod
    def load(cls, path: Path | None) -> 'Housekeep':
        if path is None:
            raise InputError("give Housekeep's housekeep.npz with --data")
        try:
            with np.load(path / 'housekeep.npz' if path.is_dir() else path) as file:
                places, objects = (
                    list(map(plain, file[k])) for k in ('room_receptacles', 'objects')
                )
                ranks = file['ranks'].reshape(len(places), len(objects), -1)
        except (OSError, KeyError, ValueError, TypeError) as error:
            raise InputError(f"{path} is not Housekeep's data ({first_line(error)})") from error
        return cls(places, objects, ranks)

    @property
    def votes(self) -> Scores:
        """(object, place), from -1 to 1."""
        return np.asarray(np.sign(self.ranks).mean(axis=2).T)


def fit_preferences(data: Path | None, out: Path, config: Config) -> Path:
    """Fit the crowd's votes. Those of every known class are stored, so they need no embedder."""
    survey = Housekeep.load(data)
    make_folder(out)
    embed = words(config.goal.embedder, config.compute.device)
    ours = [name for name, kind in kinds().items() if kind.name != UNNAMED]
    arrays = fit_votes(embed(survey.objects), survey.votes)
    labels = list(dict.fromkeys([*survey.objects, *ours]))
    votes, asked = embed(labels) @ arrays['weights'] + arrays['bias'], slice(len(survey.objects))
    votes[asked] += TRUST * (survey.votes - votes[asked])
    arrays |= {'votes': votes, 'probe': embed([PROBE])[0]}
    header = {'places': survey.places, 'labels': labels, 'embedder': config.goal.embedder}
    stored.write(path := out / f'{MODEL}.safetensors', MODEL, arrays, header)
    return path

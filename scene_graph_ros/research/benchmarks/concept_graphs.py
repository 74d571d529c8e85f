"""The recipe of ConceptGraphs (Gu et al., 2024) beside our mapper, with the same classes.

SAM masks on keyframes, a crop embedded for each, and association by overlap and likeness. Its
captions and relations, which take a language model, are left out: a node takes its nearest class.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from pathlib import Path

import cv2
import numpy as np
import torch
import transformers
from scipy.spatial import KDTree

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Array, ColorImage, Points
from scene_graph_ros.geometry.grid import clusters, one_per_cell
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.nets.pretrained import Pretrained, load
from scene_graph_ros.perception.classes import class_table
from scene_graph_ros.perception.embedding import MODEL
from scene_graph_ros.research.marked_rooms import marked_rooms, summary
from scene_graph_ros.research.tables.rooms import mapped, scored
from scene_graph_ros.sensors.frame import Frame

SAM = 'facebook/sam2.1-hiera-tiny'
STRIDE = 10  # frames from one keyframe to the next
PROMPTS = 12  # points along each side of the image
MIN_QUALITY, MIN_STABILITY, SAME_MASK = 0.7, 0.85, 0.7  # SAM 2 rates its masks lower than SAM did
MAX_SHARE, MIN_POINTS, PADDING = 0.5, 16, 20  # of the image, for a mask's box; and pixels round it
VOXEL, SAME_OBJECT = 0.025, 1.2
MERGE_OVERLAP, MERGE_LIKENESS = 0.7, 0.8


@dataclass(eq=False)
class _Object:
    points: Points
    total: Array  # the sum of its crops' unit vectors

    @property
    def embedding(self) -> Array:
        return np.asarray(self.total / np.linalg.norm(self.total))

    def overlap(self, other: '_Object') -> float:
        """The share of its points that have a neighbour among the other's."""
        ours, theirs = self.points, other.points
        if (ours.min(0) > theirs.max(0) + VOXEL).any() or (
            theirs.min(0) > ours.max(0) + VOXEL
        ).any():
            return 0.0
        return float((KDTree(theirs).query(ours, distance_upper_bound=VOXEL)[0] < VOXEL).mean())

    def absorb(self, other: '_Object') -> None:
        points = np.vstack([self.points, other.points])
        self.points, self.total = points[one_per_cell(points, VOXEL)], self.total + other.total


class ConceptGraphs:
    def __init__(self, config: Config) -> None:
        self._sam, self._prompter = load(
            transformers.Sam2Model, transformers.Sam2Processor, SAM, ''
        )
        self._siglip = Pretrained(transformers.SiglipVisionModel, MODEL, 'cpu', '')
        self._reach, self.objects = config.map.max_depth, list[_Object]()

    def add(self, frame: Frame) -> None:
        fresh = []
        for new in self._detections(frame):
            scores = [
                new.overlap(old) + (1 + new.embedding @ old.embedding) / 2 for old in self.objects
            ]
            if max(scores, default=0) > SAME_OBJECT:
                self.objects[int(np.argmax(scores))].absorb(new)
            else:
                fresh.append(new)
        self.objects += fresh

    def merge_duplicates(self) -> None:
        for large, small in combinations(sorted(self.objects, key=lambda o: -len(o.points)), 2):
            alike = large.embedding @ small.embedding > MERGE_LIKENESS
            present = large in self.objects and small in self.objects
            if alike and present and small.overlap(large) > MERGE_OVERLAP:
                large.absorb(small)
                self.objects.remove(small)

    def _detections(self, frame: Frame) -> Iterator[_Object]:
        assert frame.color is not None and frame.world_T_camera is not None
        world = transform(frame.world_T_camera, frame.camera.unproject(frame.depth))
        measured, taken = (frame.depth > 0) & (frame.depth < self._reach), frame.depth < 0
        for mask in sorted(self._masks(frame.color), key=np.sum):  # a mask loses those within it
            left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
            points, taken = world[mask & measured & ~taken], mask | taken
            if width * height > MAX_SHARE * mask.size or len(points) < MIN_POINTS:
                continue
            points = points[one_per_cell(points, VOXEL)]
            lump = clusters(points, 2 * VOXEL)
            crop = frame.color[max(top - PADDING, 0) : top + height + PADDING]
            crop = crop[:, max(left - PADDING, 0) : left + width + PADDING]
            yield _Object(points[lump == np.bincount(lump).argmax()], self._embed(crop))

    def _embed(self, crop: Array) -> Array:
        pixels = self._siglip.pixels(torch.from_numpy(cv2.resize(crop, (224, 224))[None]))
        vector = self._siglip.model(pixel_values=pixels).pooler_output.float()
        return torch.nn.functional.normalize(vector)[0].numpy()

    def _masks(self, color: ColorImage) -> list[Array]:
        """SAM's automatic masks: those of a grid of prompts that are sure, stable and distinct."""
        pixels = self._prompter(images=color, return_tensors='pt')['pixel_values']
        features, offers = self._sam.get_image_embeddings(pixels), list[tuple[float, Array]]()
        steps = (torch.arange(PROMPTS) + 0.5) / PROMPTS * pixels.shape[-1]
        for prompts in torch.cartesian_prod(steps, steps).split(PROMPTS):
            found = self._sam(image_embeddings=features, input_points=prompts[None, :, None])
            logits, qualities = found.pred_masks.flatten(0, 2), found.iou_scores.flatten()
            stability = (logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2))
            good = (qualities > MIN_QUALITY) & (stability > MIN_STABILITY)
            offers += zip(qualities[good].tolist(), logits[good].numpy(), strict=True)
        boxes = [cv2.boundingRect((logit > 0).view(np.uint8)) for _, logit in offers]
        kept = cv2.dnn.NMSBoxes(boxes, [quality for quality, _ in offers], 0, SAME_MASK)
        return [cv2.resize(offers[i][1], color.shape[1::-1]) > 0 for i in kept]


def side_by_side(path: Path | None, config: Config) -> Iterator[str]:
    """Both times take in reading the recording and loading the models."""
    for room in marked_rooms(path):
        start = time.perf_counter()
        counts = scored(room, mapped(room, config).scene)
        ours, peer = time.perf_counter() - start, ConceptGraphs(config)
        with room.open(config) as recording:
            for frame in islice(recording.frames(), 0, None, STRIDE):
                peer.add(frame)
        peer.merge_duplicates()
        seconds, table = time.perf_counter() - start - ours, class_table()
        numbered = dict(enumerate(peer.objects, start=1))
        theirs = room.score(
            {
                i: table.labels[(table.embeddings @ o.embedding).argmax()]
                for i, o in numbered.items()
            },
            np.vstack([one.points for one in peer.objects]),
            np.repeat(list(numbered), [len(one.points) for one in peer.objects]),
        )
        yield f'{room.name}, {counts["things"]} things:'
        yield f'  ours: {counts["named"]} named in {ours:.0f} s; {summary(counts)}'
        yield f'  ConceptGraphs: {theirs["named"]} named in {seconds:.0f} s; {summary(theirs)}'

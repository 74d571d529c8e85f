"""Draw the furnished rooms that docs/synthesis.md shows."""

from pathlib import Path

import scene_graph_ros as sg
from scene_graph_ros.report.plans import Plan, sheet

BENT = [(0, 0), (6, 0), (6, 3), (3.5, 3), (3.5, 5.5), (0, 5.5)]
ROOMS = {
    'bedroom': {'size': (4.5, 3.8), 'count': 12},
    'living room': {'outline': BENT, 'count': 15},
    'kitchen': {'size': (4.5, 3.6), 'count': 14},
    'bathroom': {'size': (3.2, 2.6), 'count': 8},
}

pictures = []
for seed in range(3):
    for room_type, arguments in ROOMS.items():
        graph = sg.furnish(room_type, seed=seed, doors=[(1, 0)], **arguments)
        plan = Plan([graph], 420, f'{room_type}, seed {seed}')
        plan.room(graph)
        plan.labels(graph.nodes)
        pictures.append(plan.picture())
sheet(pictures).quantize(128).save(Path(__file__).parents[1] / 'docs/images/furnished.png')

"""Write the text embeddings of the vocabulary's classes. Run it after adding or rewording one."""

from scene_graph_ros.graph.vocabulary import classes
from scene_graph_ros.nets import stored
from scene_graph_ros.perception.classes import SHIPPED, class_table, phrases_of

phrases = [phrases_of(kind) for kind in classes() if not kind.broad]
embeddings = class_table(device='cpu').embeddings  # only new phrases are embedded again
stored.write(stored.path_of(SHIPPED), SHIPPED, {'embeddings': embeddings}, {'phrases': phrases})

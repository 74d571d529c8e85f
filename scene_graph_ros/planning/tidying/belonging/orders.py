"""What a household's file says about the nodes of one room."""

from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.vocabulary import named, plain
from scene_graph_ros.planning.tidying.belonging.household import Household
from scene_graph_ros.planning.tidying.belonging.references import References


class Orders:
    """The ids to leave, and the rule for each node. `notes` has the names that fit nothing."""

    def __init__(self, graph: SceneGraph, household: Household) -> None:
        self.references, self.notes = References(graph), list[str]()
        self.left, self.rules = self._to_leave(household), self._rules_by_node(household)
        for where, places in (('rules', household.rules), ('examples', household.examples)):
            for place in dict.fromkeys(places.values()):
                self._names(place, where)

    def _names(self, text: str, where: str) -> list[str]:
        names = self.references.names_in(text)
        for name in names:
            self.references.check_spelling(name, where)
        return names

    def _to_leave(self, household: Household) -> set[int]:
        """The ids to leave alone. A name with no exact match leaves all that it might mean."""
        left = set[int]()
        for name in (name for text in household.leave for name in self._names(text, 'leave')):
            if not (found := self.references.nodes(name)) and not named(plain(name)):
                found = self.references.mentioned(name)
                labels = ' and '.join(sorted({node.label for node in found}))
                self.notes.append(
                    f'nothing here is {name!r}' + f', so each {labels} stays' * bool(found)
                )
            left.update(node.id for node in found)
        return left

    def _rules_by_node(self, household: Household) -> dict[int, tuple[str, str]]:
        """The narrowest rule for each node: the thing as it is written, and its place."""
        rules, breadth = dict[int, tuple[str, str]](), self.references.breadth
        for text, place in household.rules.items():
            for thing in self._names(text, 'rules'):
                if not (found := self.references.nodes(thing)) and not named(plain(thing)):
                    self.notes.append(f'nothing here is {thing!r}, so its rule is not used')
                for node in found:
                    rival = rules.setdefault(node.id, (thing, place))
                    if breadth(thing, node) < breadth(rival[0], node):
                        rules[node.id] = thing, place
        return rules

"""The numbers that turn boxes into edges.

They were calibrated on 3DSSG's scans and on our maps of real rooms. `scene-graph eval --table
relations` cross-validates them by room.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """Each candidate support has a cost, and the cheapest wins. Lengths are in metres."""

    # The costs of a place that is not the first that the vocabulary lists for the class
    later_place: float = 0.4  # for each step down the list
    unlisted_place: float = 1.5

    # The costs of resting on a floor or on another object
    per_metre_over_floor: float = 9.0
    per_metre_afloat: float = 12.0
    per_metre_sunk: float = 2.5  # below the top of something that has only a top to offer
    per_metre_inside: float = 0.2  # the same, for a thing with room inside
    overhang: float = 1.5  # for a footprint that is wholly off its holder
    not_a_holder: float = 2.6
    hollow: float = 0.2  # a counter is a likelier holder than the cabinet under it
    larger_than_holder: float = 1.0
    same_level: float = 2.0  # both reach down to one height, as a chair and its table do
    flush: float = 0.6  # taken off, for a bottom that is level with the holder's top
    shelved: float = 1.0  # taken off, for a thing that is wholly within a shelf or a cabinet

    # The costs of hanging
    wall: float = 0.2
    per_metre_off_wall: float = 6.0
    outside_wall: float = 0.2  # for a box that shares nothing with the wall's
    per_metre_from_wall: float = 0.8  # to the object's centre; it chooses between a corner's walls
    could_stand: float = 0.9  # for a thing that reaches the floor and may stand on it
    ceiling: float = 0.3

    grounded: float = 0.05  # a bottom this near to the floor reaches it
    raised: float = 0.15  # a bottom this far over another's is on a level of its own
    sunk: float = 0.25  # a box may reach this far into its holder's at no cost
    inside: float = 0.35  # and from this depth on it is in the holder, and not on it
    lying: float = 0.35  # a thing of no set posture lies if it is lower than this for its width

    # Gaps between two boxes' extents along the observer's axes
    direction_gap: float = 0.9  # the widest at which a direction is worth stating
    close_gap: float = 0.005  # and `close by`


CALIBRATED = Thresholds()

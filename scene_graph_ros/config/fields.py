"""What the groups of settings are made of."""

import math
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from scene_graph_ros.validation import Record

ANY_CASE = BeforeValidator(lambda value: str(value).strip().lower())


def numbers(text: str) -> list[float]:
    """The numbers in a setting such as `1, 2, 3`."""
    return [float(part) for part in text.translate(str.maketrans(',;[]()', '      ')).split()]


def _listing(counts: tuple[int, ...], positive: int, meaning: str) -> BeforeValidator:
    def check(value: Any) -> str:
        try:
            found = numbers(str(value))
        except ValueError:
            found = [math.nan]
        if (
            len(found) not in counts
            or not all(abs(n) < 1e6 for n in found)
            or min(found[:positive], default=1) <= 0
        ):
            raise ValueError(f'give {meaning}, not {value!r}')
        return ','.join(map(str, found))

    return BeforeValidator(check)


LensText = Annotated[str, _listing((0, 4), 2, 'four numbers, fx,fy,cx,cy')]
Place = Annotated[str, _listing((3, 6), 0, 'x,y,z or x,y,z,roll,pitch,yaw')]


class Group(Record):
    model_config = ConfigDict(extra='forbid', frozen=True, coerce_numbers_to_str=True)

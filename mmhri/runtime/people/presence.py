"""People coming and going."""

from __future__ import annotations

from typing import Sequence

GONE_AFTER = 1.5  # seconds; as long as the tracker waits for somebody who is hidden


class Presence:
    """Time counts against somebody only while a working camera does not see them."""

    def __init__(self) -> None:
        self.seen_at: dict[int, float] = {}
        self.was_blind = False

    def update(self, time: float, in_view: Sequence[int], blind: bool) -> list[tuple[str, int]]:
        """Give each change as (``arrived`` or ``departed``, the person's id)."""
        if blind or self.was_blind:
            self.seen_at = dict.fromkeys(self.seen_at, time)
        self.was_blind = blind
        in_view = () if blind else in_view  # in a blind picture, a figure is probably noise
        arrived = [person for person in in_view if person not in self.seen_at]
        self.seen_at.update(dict.fromkeys(in_view, time))
        departed = [person for person, at in self.seen_at.items() if abs(time - at) > GONE_AFTER]
        for person in departed:
            del self.seen_at[person]
        changes = [("departed", person) for person in departed]
        return changes + [("arrived", person) for person in arrived]

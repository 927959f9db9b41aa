"""The tracker's settings."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class TrackerSettings:
    """They may change between frames. Times are in seconds.

    Attributes:
        lock: Only the person with this id can be the interactor, or be heard.
        max_distance: Nobody who is farther, in metres, can be the interactor or be heard.
        require_facing: Only somebody who faces the camera can fire a gesture, and they are chosen
            first. Turn it off for a camera that is mounted to the side.
        patience: How long somebody who is hidden keeps their id; twice as long behind another.
        switch_after: How long a better interactor must stay better, or the present one stay
            hidden, before the interactor changes.
        advantage: How many times nearer a better interactor must be.
        credibility: Somebody whose confidence is under this share of another's is chosen last,
            since they may be a coat or a chair.
        hold: How long somebody who has made a gesture stays the interactor, however far they are.
        listen_for: How long a bystander who raises a hand is listened to.
        look_interval: Between runs of the finder, while something moves apart from the interactor.
            It waits for a frame in which they are still, for up to as long again.
        idle_look_interval: The same while nothing else moves.
        close_look_interval: Between its runs while somebody is missing, or people pass each other.
        glance_interval: Between poses of bystanders. Those who face the camera take turns.
        still_interval: The longest that a pose stands for somebody who does not move.
    """

    lock: int | None = None
    max_distance: float | None = None
    require_facing: bool = True
    patience: float = 1.5
    switch_after: float = 0.5
    advantage: float = 1.25
    credibility: float = 0.6
    hold: float = 5.0
    listen_for: float = 2.5
    look_interval: float = 0.3
    close_look_interval: float = 0.12
    idle_look_interval: float = 1.5
    glance_interval: float = 0.1
    still_interval: float = 0.5

"""The work of ``mmhri run``: sources go through the pipeline, and results to the outputs."""

from __future__ import annotations

import time
from argparse import Namespace
from contextlib import ExitStack

from mmhri.cli.pipeline_options import browser_view
from mmhri.cli.shared import say, until_interrupted, with_progress
from mmhri.runtime import Annotator, Event, Pipeline, Result
from mmhri.runtime.outputs.json_lines import json_lines
from mmhri.runtime.outputs.preview import preview
from mmhri.runtime.outputs.records import event_record, pose_record
from mmhri.runtime.outputs.video import video_file
from mmhri.runtime.pipeline import IDLE_SECONDS
from mmhri.runtime.results import AnyFrame, LoggedFrame
from mmhri.runtime.sources import Source
from mmhri.runtime.sources.health import LOST

LONGEST_PAUSE = 1.0  # seconds for which a watched recording waits at a gap in its times


class Reporter:
    """Opens the outputs that the options name. They are completed when ``outputs`` closes."""

    def __init__(self, pipeline: Pipeline, args: Namespace, live: bool, outputs: ExitStack) -> None:
        enter = outputs.enter_context
        self.pipeline = pipeline
        self.view = None if args.serve is None else enter(browser_view(args.serve))
        self.write_event = enter(json_lines(args.events, live))
        self.write_pose = args.poses and enter(json_lines(args.poses, live))
        self.video = args.video and enter(video_file(args.video, live))
        self.show = args.show and enter(preview("mmhri"))

    def process(self, source: Source) -> None:
        pipeline, started = self.pipeline, time.perf_counter()
        self.frames = self.events = 0
        pipeline.reset(source.live)
        self._begin(source.name)
        with until_interrupted(source):
            for frame in with_progress(source, idle=IDLE_SECONDS):
                if isinstance(frame, LoggedFrame) and frame.first:
                    self._write_events(pipeline.finish())
                    self._begin(frame.source)
                if self.view is not None and not source.live:
                    self._wait_until(frame.time)
                result = pipeline.idle() if frame is None else pipeline.update(frame)
                if result is not None:
                    self._write(frame, result)
        self._write_events(pipeline.finish())
        rate = self.frames / (time.perf_counter() - started)
        say(f"{source.name}: frames: {self.frames} ({rate:.0f} a second), events: {self.events}")

    def _begin(self, name: str) -> None:
        self.name, self.annotator = name, Annotator()
        self.shown: tuple[float, float] | None = None  # the last frame's time, and the clock's then

    def _wait_until(self, frame_time: float) -> None:
        """Play a recording at its own speed, for whoever watches in a browser."""
        if self.shown is not None:
            due = self.shown[1] + min(frame_time - self.shown[0], LONGEST_PAUSE)
            time.sleep(max(due - time.monotonic(), 0))
        self.shown = frame_time, time.monotonic()

    def _write_events(self, events: list[Event]) -> None:
        self.events += len(events)
        for event in events:
            self.write_event(event_record(self.name, event))

    def _write(self, frame: AnyFrame | None, result: Result) -> None:
        self._write_events(result.events)
        if self.write_pose:
            self.write_pose(pose_record(self.name, result))
        if self.view is not None:
            self.view.update(frame, result)
        self.frames += result.camera != LOST
        if frame is not None and (self.video or self.show):
            drawn = self.annotator.update(frame, result)
            if self.video:
                self.video.write(drawn, frame.time)
            if self.show:
                self.show(drawn)

"""Make one picture of a video at its last events, as at the top of the README."""

import argparse
import json

import cv2
import numpy as np

from mmhri.cli.shared import guard_outputs
from mmhri.runtime import open_source
from mmhri.runtime.files import read_text
from mmhri.runtime.outputs.drawing import MIDDLE, draw_label
from mmhri.runtime.outputs.pictures import write_drawing

TILES = 4  # the last events
SETTLING = 2  # frames after an event, by which the arm has come to rest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", help="from `mmhri run --video` or `mmhri demo`")
    parser.add_argument("events")
    parser.add_argument("out")
    parser.add_argument("--caption", default="rendered scene")
    args = parser.parse_args()
    guard_outputs([args.video, args.events], picture=args.out)
    events = [json.loads(line) for line in read_text(args.events).splitlines()]
    wanted = [event["frame"] + SETTLING for event in events][-TILES:]
    tiles = [frame.color for i, frame in enumerate(open_source(args.video)) if i in wanted]
    for tile in tiles:
        draw_label(tile, args.caption, tile.shape[1::-1], MIDDLE, 1.3)
    strip = cv2.resize(np.hstack(tiles), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    write_drawing(args.out, strip)


if __name__ == "__main__":
    main()

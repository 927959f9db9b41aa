"""Cut patches around hands, with MediaPipe's hand landmarks as model-made labels.

It needs ``pip install ai-edge-litert``, and the hand models in the wheel of mediapipe 0.10.21.
Each run writes one folder, with the patches and their labels in hands.json.
"""

from __future__ import annotations

import argparse
import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from tqdm import tqdm

from mmhri.annotations.hand_patches import Landmarks, PatchWriter, box_at, hand_centres, is_in_view
from mmhri.cli.failures import guarded
from mmhri.runtime import Frame, Pipeline, open_source
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import existing, read_image, read_json
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.hands import HAND_LENGTH, REACH, SIDES, Arm

# MediaPipe's own: the palm detector's strides and anchors a cell, and how much wider the landmark
# model's crop is than a palm and than a whole hand.
PALM_ANCHORS = ((8, 2), (16, 6))
PALM_WIDENING, HAND_WIDENING = 2.6, 1.75
PALM_VIEW = 1.7  # bodies across the square in which a palm is looked for
FAINTEST_PALM = -1.0  # log odds; the landmark model has the last word
OFF_CENTRE_PENALTY = 20  # log odds for each squared view's width, to prefer this arm's hand
FOUND = 0.7  # the least probability of a hand that is taken as a label
CLIPS_BETWEEN_SAVES = 20  # so that an interrupted run leaves labels that can be used
SMALLEST_COCO_HAND = 22  # pixels
UP, LEFT, RIGHT = np.array([[0, -1], [-1, 0], [1, 0]])
SIDEWAYS_CLASSES = ("like", "dislike", "call")


class Model:
    """One of MediaPipe's networks, run on a turned square of a picture."""

    def __init__(self, path: Path) -> None:
        self.interpreter = Interpreter(str(existing(path)), num_threads=1)
        self.interpreter.allocate_tensors()
        self.input = self.interpreter.get_input_details()[0]
        self.size = int(self.input["shape"][1])

    def run(self, color: np.ndarray, matrix: np.ndarray) -> list[np.ndarray]:
        crop = cv2.warpAffine(color, matrix, (self.size,) * 2, borderMode=cv2.BORDER_REPLICATE)
        rgb = cv2.cvtColor(crop, cv2.COLOR_BGR2RGB).astype(np.float32) / 255
        self.interpreter.set_tensor(self.input["index"], rgb[None])
        self.interpreter.invoke()
        outputs = self.interpreter.get_output_details()
        return [self.interpreter.get_tensor(output["index"])[0] for output in outputs]


class Landmarker(Model):
    def __call__(self, color: np.ndarray, square: Square, heading: np.ndarray) -> Landmarks:
        """Read the hand in a square, which is turned so that ``heading`` points up."""
        matrix = square.matrix(self.size, math.degrees(math.atan2(heading[0], -heading[1])))
        landmarks, presence, right, _ = self.run(color, matrix)
        points = landmarks.reshape(21, 3)
        xy = cv2.transform(points[None, :, :2], cv2.invertAffineTransform(matrix))[0]
        depth = points[:, 2] * square.side / self.size
        return Landmarks(np.column_stack([xy, depth]), presence.item(), right.item())


class PalmDetector(Model):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.anchors = np.array(
            [
                ((column + 0.5) * stride, (row + 0.5) * stride)
                for stride, count in PALM_ANCHORS
                for row, column, _ in np.ndindex(self.size // stride, self.size // stride, count)
            ]
        )

    def __call__(self, color: np.ndarray, view: Square) -> tuple[Square, np.ndarray] | None:
        """Give the landmark model's square and heading for the best palm near a view's middle."""
        offsets, logits = self.run(color, view.matrix(self.size))
        centres = self.anchors + offsets[:, :2]
        off_centre = np.linalg.norm(centres / self.size - 0.5, axis=1)
        best = (logits[:, 0] - OFF_CENTRE_PENALTY * off_centre**2).argmax()
        if logits[best, 0] < FAINTEST_PALM:
            return None
        palm_side = offsets[best, 2:4].max()
        wrist, _, middle_knuckle = offsets[best, 4:10].reshape(3, 2)
        heading = (middle_knuckle - wrist) / np.linalg.norm(middle_knuckle - wrist)
        x, y = view.to_image(centres[best] + heading * palm_side / 2, self.size).tolist()
        return Square(x, y, float(PALM_WIDENING * palm_side * view.side / self.size)), heading


class Labeller(PatchWriter):
    """Finds hands in pictures, and writes a patch and a record for each."""

    def __init__(self, modules: Path, out: Path) -> None:
        self.palms = PalmDetector(modules / "palm_detection/palm_detection_lite.tflite")
        self.rough = Landmarker(modules / "hand_landmark/hand_landmark_lite.tflite")
        self.fine = Landmarker(modules / "hand_landmark/hand_landmark_full.tflite")
        super().__init__(out)

    def find(self, color: np.ndarray, arm: Arm) -> Landmarks | None:
        palm = self.palms(color, arm.search_square()._replace(side=PALM_VIEW * arm.body))
        if palm is None:
            return None
        found = self.fine(color, *palm)
        return found if found.presence >= FOUND and arm.distance_to(found.box()) < REACH else None

    def add_arm(self, color: np.ndarray, arm: Arm, **record: object) -> Landmarks | None:
        """Keep a hand that MediaPipe finds, or else the place where the arm puts it."""
        found = self.find(color, arm)
        box = box_at(arm.search_square()[:2], HAND_LENGTH * arm.body)
        if found is not None:
            self.add(color, found.box(), found, kind="hand", **record)
        elif is_in_view(arm.search_square()[:2], color):
            self.add(color, box, None, kind="wrist", **record)
        return found


def _files(folder: Path, suffix: str) -> Iterator[Path]:
    files = sorted(existing(folder).rglob(f"*{suffix}"))
    if not files:
        raise InputError(f"{folder}: holds no {suffix} file")
    return iter(tqdm(files, unit="file", mininterval=5))


def label_crops(labeller: Labeller, folder: Path, step: int) -> None:
    """Tight crops, in a folder a class. Every ``step``-th gets landmarks."""
    for index, path in enumerate(_files(folder, ".jpg")):
        color, found = read_image(path), None
        box = np.array([0, 0, color.shape[1], color.shape[0]]) - 0.5
        if index % step == 0:
            square = Square.around_box(box, HAND_WIDENING)
            found = labeller.rough(color, square, UP)
            if found.presence < FOUND or path.parent.name in SIDEWAYS_CLASSES:
                sideways = [labeller.rough(color, square, heading) for heading in (LEFT, RIGHT)]
                found = max(found, *sideways, key=lambda landmarks: landmarks.presence)
            found = found if found.presence >= FOUND else None
        labeller.add(color, box, found, kind="crop", group=path.stem, label=path.parent.name)


def label_photos(labeller: Labeller, folder: Path, step: int) -> None:
    """People who show a shape with their higher hand, in a folder a class."""
    pipeline = Pipeline()
    for index, path in enumerate(_files(folder, ".jpg")):
        if index % step:
            continue
        color = read_image(path)
        pipeline.reset()
        pose = pipeline.update(Frame(color, still=True)).pose
        if pose is None:
            continue
        centres = hand_centres(pose.keypoints)
        higher, lower = sorted(SIDES, key=lambda side: centres[SIDES.index(side)][1])
        arm, other = Arm.of(pose.keypoints, higher), Arm.of(pose.keypoints, lower)
        shown = labeller.add_arm(color, arm, group=path.stem, side=higher, label=path.parent.name)
        if shown and other.wrist[2] >= 2 * joints.SEEN and other.distance_to(shown.box()) > REACH:
            labeller.add_arm(color, other, group=path.stem, side=lower, label="none")
        if shown:
            labeller.add_background(color, pose.keypoints, centres, path.stem)


def label_videos(labeller: Labeller, folder: Path, step: int) -> None:
    """The raised hands in every ``step``-th frame. A clip's folder is its label."""
    pipeline = Pipeline()
    for number, path in enumerate(_files(folder, ".mp4")):
        if number and number % CLIPS_BETWEEN_SAVES == 0:
            labeller.save()
        pipeline.reset()
        for index, frame in enumerate(open_source(path)):
            pose = None if index % step else pipeline.update(frame).pose
            if pose is None:
                continue
            for side in SIDES:
                arm = Arm.of(pose.keypoints, side)
                if arm.is_shown() and arm.wrist[2] >= joints.SEEN:
                    clip = dict(group=path.stem, label=path.parent.name, frame=index)
                    labeller.add_arm(frame.color, arm, side=side, **clip)
            if index % (10 * step) == 0:
                centres = hand_centres(pose.keypoints)
                labeller.add_background(frame.color, pose.keypoints, centres, path.stem)


def label_coco(labeller: Labeller, annotations: Path, step: int) -> None:
    """The larger hands in COCO-format keypoints, whose photographs are in images/ beside them."""
    coco = read_json(annotations)
    mapping = joints.joint_mapping(coco["categories"][0]["keypoints"])
    people = defaultdict(list)
    for person in coco["annotations"]:
        labels = np.reshape(person["keypoints"], (-1, 3))
        flags = np.where(mapping > 0, labels[:, 2], np.inf).min(1)
        people[person["image_id"]].append(np.column_stack([mapping @ labels[:, :2], flags]))
    for image in tqdm(coco["images"][::step], unit="file", mininterval=5):
        everybody = people[image["id"]]
        wrists = [wrist[:2] for person in everybody for wrist in person[joints.WRISTS] if wrist[2]]
        whole = [person for person in everybody if person[joints.TORSO, 2].all()]
        large = [p for p in whole if HAND_LENGTH * joints.body_size(p[:, :2]) > SMALLEST_COCO_HAND]
        if not large:
            continue
        color, group = read_image(annotations.parent / "images" / image["file_name"]), image["id"]
        for keypoints in large:
            for side in SIDES:
                arm = Arm.of(keypoints, side)
                if arm.elbow[2] and arm.wrist[2] == 2:  # COCO's flag for a visible joint
                    labeller.add_arm(color, arm, group=str(group), side=side, label="coco")
            labeller.add_background(color, keypoints, wrists + hand_centres(keypoints), str(group))


READERS = dict(crops=label_crops, photos=label_photos, videos=label_videos, coco=label_coco)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=READERS)
    parser.add_argument("source", type=Path, help="a folder, or for coco the keypoints file")
    parser.add_argument("out", type=Path, help="a new folder for the patches and hands.json")
    parser.add_argument("--models", type=Path, required=True, help="the wheel's mediapipe/modules")
    parser.add_argument("--step", type=int, default=1, help="label every STEP-th picture or frame")
    args = parser.parse_args()
    labeller = Labeller(args.models, args.out)
    READERS[args.kind](labeller, args.source, args.step)
    labeller.save()


if __name__ == "__main__":
    sys.exit(guarded(main))

"""Training batches for ``PeopleNet``, made on the training device.

Its networks are so small that workers on a CPU could not keep a GPU busy.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from mmengine.device import get_device
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm import trange

from mmhri.datasets.people import VISIBLE
from mmhri.datasets.people_table import MOST_PEOPLE, People
from mmhri.datasets.picture_bank import PictureBank, Views
from mmhri.datasets.proposals import Squares, joined, judged
from mmhri.datasets.transforms.poor_cameras import poorly_filmed
from mmhri.registry import DATASETS, FUNCTIONS
from mmhri.runtime.engines import available_cores
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import read_image
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import TORSO_WIDENING

LABELS = ("everybody", "subject", "none")
SMALLEST_SUBJECT = 18  # the body size, in its picture's pixels, of somebody worth a pose crop
SHARP_SUBJECT = 80  # smaller people make blurred crops, and are drawn less often
LABELLING_BATCH = 32
PROPOSED_CROPS, PROPOSED_MISSES = 0.2, 0.8  # the shares that a finder places, if there is one


class Scenes(NamedTuple):
    """Whole pictures, for the finder.

    Attributes:
        clean, distorted: (batch, 3, size, size) BGR from 0 to 255, for a teacher and its student.
        complete: (batch, 1, size, size) flags for where ``people`` leaves nobody out.
    """

    clean: Tensor
    distorted: Tensor
    people: People
    complete: Tensor


class Crops(NamedTuple):
    """Crops for the pose network. ``subject`` has no axis for people.

    Attributes:
        present: (batch) 1 if the crop frames a person, 0 if not, and NaN if that is unclear.
    """

    clean: Tensor
    distorted: Tensor
    subject: People
    present: Tensor


@FUNCTIONS.register_module()
def ready_batch(batches: Sequence[dict]) -> dict:
    """Collate a data set whose samples are whole batches."""
    [batch] = batches
    return batch


def _loaded(samples: list[dict]) -> dict:
    [sample] = samples
    picture = sample["img"] if "img" in sample else read_image(sample["img_path"])
    return dict(sample, img=picture, depth=None)


@DATASETS.register_module()
class PeopleBatches:
    """Each sample is a fresh batch of scenes and one of crops.

    Args:
        sources: Each has a pose ``dataset``, says whether that ``labels`` everybody, only the
            subject or none, and has its shares of the ``scenes``, of the ``crops`` on a person,
            and of the ``misses``, which are crops of anything else.
        scenes: Pictures in a batch for the finder. With 0, only the pose stage learns.
        distortion: The strength of ``poorly_filmed``.
        distort_every: Only one picture in this many is distorted, which spares a CPU.
        jitter: Scales how far crops turn and zoom, and how often they are covered or cut off.
    """

    def __init__(
        self,
        sources: Sequence[dict],
        scene_size: int,
        crop_size: int,
        scenes: int,
        crops: int,
        misses: int,
        distortion: float = 1.0,
        distort_every: int = 1,
        jitter: float = 1.0,
    ) -> None:
        self.distort_every, self.jitter = distort_every, jitter
        self.scene_size, self.crop_size, self.distortion = scene_size, crop_size, distortion
        self.counts = dict(scenes=scenes, crops=crops, misses=misses)
        self.sources, self.device = sources, torch.device(get_device())
        self.metainfo = dict(keypoint_names=list(joints.NAMES))
        samples, origins = [], []
        for index, source in enumerate(sources):
            if source["labels"] not in LABELS:
                raise InputError(f"expected labels among {LABELS}, got {source['labels']!r}")
            read = self._read(source["dataset"])
            samples += read
            origins += [index] * len(read)
        self.bank = PictureBank([sample.pop("img") for sample in samples], self.device)
        self.people = People.of(samples, self.device)
        self.source = torch.tensor(origins, device=self.device)
        self.labels = self._by_picture([LABELS.index(source["labels"]) for source in sources])
        # Those who label one subject do not mark hidden joints: they leave them out.
        self.people.flags[self.labels == LABELS.index("subject")] *= VISIBLE
        self.proposed: dict[str, Squares] = {}
        self._weigh()

    @staticmethod
    def _read(config: dict) -> list[dict]:
        dataset = DATASETS.build(config)
        in_memory = "img" in dataset.get_data_info(0) and not dataset.serialize_data
        workers = 0 if in_memory else available_cores()
        loader = DataLoader(
            dataset,
            num_workers=workers,
            collate_fn=_loaded,
            multiprocessing_context="fork" if workers else None,
        )
        return list(loader)

    def _by_picture(self, by_source: list) -> Tensor:
        return torch.tensor(by_source, device=self.device)[self.source]

    def _weigh(self) -> None:
        """Spread each source's shares evenly over its pictures, or over its people."""

        def spread(share: str, eligible: Tensor) -> Tensor:
            totals = torch.bincount(self.source, eligible.sum(1).float()).clamp(min=1)
            shares = self._by_picture([source.get(share, 0.0) for source in self.sources])
            return (eligible * (shares / totals[self.source])[:, None]).flatten()

        pictures = torch.ones_like(self.source)[:, None]
        people = self.people
        enough_joints = people.flags.count_nonzero(-1) >= 4
        unlabelled = self.labels[:, None] == LABELS.index("none")
        subjects = (people.size >= SMALLEST_SUBJECT) & (enough_joints | unlabelled)
        self.weights = dict(
            scenes=spread("scenes", pictures),
            misses=spread("misses", pictures),
            crops=spread("crops", subjects * (people.size / SHARP_SUBJECT).clamp(max=1)),
        )

    def locate_people(self, find: Callable[[Tensor], tuple[Tensor, Tensor]]) -> None:
        """Let a teacher say where to crop the pictures that have no labels.

        Args:
            find: Whole scenes to the (batch, 2) neck and (batch) size of the surest person in
                each, with a size of 0 for nobody.
        """
        unlabelled = (self.labels == LABELS.index("none")).nonzero()[:, 0]
        for pictures in unlabelled.split(LABELLING_BATCH):
            sizes = self.bank.sizes[pictures].float()
            level = torch.zeros(len(pictures), device=self.device)
            views = Views.of(pictures, sizes / 2, sizes.amax(1), level, level > 0, self.scene_size)
            pixels, inside = self.bank.cut(views)
            neck, size = find(pixels * inside)
            self.people.neck[pictures, 0] = views.to_picture(neck[:, None])[:, 0]
            self.people.size[pictures, 0] = size * views.step
            self.people.facing[pictures, 0] = torch.nan
        self._weigh()

    def take_proposals(self, propose: Callable[[Tensor], tuple], scenes: int) -> None:
        """Show a finder some scenes, and from then on cut most misses where it was wrong.

        Args:
            propose: Scenes to the row, the neck and the body size of each person that it reports.
        """
        right, wrong = [], []
        for _ in trange(math.ceil(scenes / LABELLING_BATCH), desc="Proposals", disable=None):
            views, _ = self._scene_views(self._draw("scenes", LABELLING_BATCH))
            pixels, inside = self.bank.cut(views)
            rows, neck, size = propose(pixels * inside)
            on_people, on_nobody = judged(views, rows, neck, size, self.people)
            subjects = self.weights["crops"].view(-1, MOST_PEOPLE)
            right.append(on_people.at(subjects[on_people.pictures, on_people.places] > 0))
            is_complete = self.labels[on_nobody.pictures] == LABELS.index("everybody")
            wrong.append(on_nobody.at(is_complete))
        found = dict(crops=joined(*right), misses=joined(*wrong))
        self.proposed = {kind: squares for kind, squares in found.items() if len(squares.side)}

    def __len__(self) -> int:
        return 1000  # batches in an epoch

    @torch.no_grad()
    def __getitem__(self, index: int) -> dict[str, Any]:
        return dict(scenes=self._scenes() if self.counts["scenes"] else None, crops=self._crops())

    def _draw(self, kind: str, count: int) -> Tensor:
        return torch.multinomial(self.weights[kind], count, replacement=True)

    def _uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).uniform_(low, high)

    def _normal(self, spread: float, *shape: int) -> Tensor:
        return spread * torch.randn(shape, device=self.device).clamp(-2.5, 2.5)

    def _angles(self, count: int, degrees: float) -> Tensor:
        """A few views turn any way, so that a sideways person is not taken to be upright."""
        anyway = self._uniform(0, 1, count) < 0.06
        tilt = self._normal(math.radians(degrees), count) * (self._uniform(0, 1, count) < 0.7)
        return torch.where(anyway, self._uniform(-math.pi, math.pi, count), tilt)

    def _distorted(self, pixels: Tensor) -> Tensor:
        distorted, some = pixels.clone(), slice(None, None, self.distort_every)
        distorted[some] = poorly_filmed(pixels[some], self.distortion)
        return distorted

    def _scene_views(self, pictures: Tensor) -> tuple[Views, Tensor]:
        """Give a view of each picture, and whether it is mirrored."""
        count, sizes = len(pictures), self.bank.sizes[pictures].float()
        # A close view shows hands and legs with no head or shoulders, and those are nobody.
        close = self._uniform(0, 1, count) < 0.15
        zoom = torch.where(close, self._uniform(-1.6, -0.5, count), self._uniform(-0.5, 0.4, count))
        side = sizes.amax(1) * zoom.exp()
        slack = (sizes - side[:, None]).abs() / 2 + 0.08 * side[:, None]
        centre = sizes / 2 + slack * self._uniform(-1, 1, count, 2)
        flip = self._uniform(0, 1, count) < 0.5
        return Views.of(pictures, centre, side, self._angles(count, 8), flip, self.scene_size), flip

    def _scenes(self) -> Scenes:
        pictures = self._draw("scenes", self.counts["scenes"])
        views, flip = self._scene_views(pictures)
        sizes = self.bank.sizes[pictures].float()
        pixels, inside = self.bank.cut(views)
        complete = (self.labels[pictures] == LABELS.index("everybody"))[:, None, None, None]
        people = self.people.seen_in(views, flip)
        neck_in_picture = self.people.neck[pictures]
        in_picture = ((neck_in_picture >= 0) & (neck_in_picture < sizes[:, None])).all(-1)
        people = people._replace(size=people.size * in_picture)
        distorted = self._distorted(pixels)
        return self._joined(Scenes(pixels * inside, distorted * inside, people, complete | ~inside))

    def _joined(self, scenes: Scenes) -> Scenes:
        """Give some scenes their right part from the scene before, so that people meet."""
        count, size = len(scenes.clean), self.scene_size
        seam = self._uniform(0.3, 0.7, count) * size
        seam = torch.where(self._uniform(0, 1, count) < 0.4, seam, 2 * size)
        own = torch.arange(size, device=self.device) < seam[:, None, None, None]
        clean, distorted, complete = (
            torch.where(own, plane, plane.roll(1, 0))
            for plane in (scenes.clean, scenes.distorted, scenes.complete)
        )
        left, right = scenes.people, People(*(field.roll(1, 0) for field in scenes.people))
        left = left._replace(size=left.size * (left.neck[..., 0] < seam[:, None]))
        right = right._replace(size=right.size * (right.neck[..., 0] >= seam[:, None]))
        people = People(*(torch.cat(pair, 1) for pair in zip(left, right, strict=True)))
        return Scenes(clean, distorted, people, complete)

    def _squares(self, kind: str, share: float, at_random: Callable[[int], Squares]) -> Squares:
        """Give the batch's crops or misses, of which a share is a finder's."""
        if kind not in self.proposed:
            return at_random(self.counts[kind])
        count = int(share * self.counts[kind])
        proposed = self.proposed[kind].drawn(count)
        proposed = proposed._replace(side=proposed.side * self._normal(0.08, count).exp())
        return joined(proposed, at_random(self.counts[kind] - count))

    def _squares_on_people(self, count: int) -> Squares:
        """Frame people about as ``Square.around_torso`` would."""
        drawn = self._draw("crops", count)
        pictures, places = drawn // MOST_PEOPLE, drawn % MOST_PEOPLE
        person = self.people.at(pictures, places)
        side = TORSO_WIDENING * person.size * self._normal(0.17 * self.jitter, len(drawn)).exp()
        centre = person.neck + side[:, None] * self._normal(0.035, len(drawn), 2)
        centre[:, 1] += 0.15 * person.size
        return Squares(pictures, places, centre, side)

    def _squares_on_things(self, count: int) -> Squares:
        """Frame anything at all, or an elbow, a hand or a hip from close by."""
        pictures = self._draw("misses", count)
        sizes = self.bank.sizes[pictures].float()
        places = torch.zeros_like(pictures)
        person, rows = self.people.at(pictures, places), torch.arange(count, device=self.device)
        joint = torch.randint(joints.LEFT_ELBOW, len(joints.NAMES), (count,), device=self.device)
        on_limb = (person.flags[rows, joint] > 0) & (self._uniform(0, 1, count) < 0.4)
        anywhere = sizes * self._uniform(0.15, 0.85, count, 2)
        centre = torch.where(on_limb[:, None], person.xy[rows, joint], anywhere)
        any_side = sizes.amax(1) * self._uniform(-1.6, 0.6, count).exp()
        side = torch.where(on_limb, person.size * self._uniform(0.6, 1.6, count), any_side)
        return Squares(pictures, places, centre, side.clamp(min=SMALLEST_SUBJECT))

    def _crops(self) -> Crops:
        pictures, places, centre, side = joined(
            self._squares("crops", PROPOSED_CROPS, self._squares_on_people),
            self._squares("misses", PROPOSED_MISSES, self._squares_on_things),
        )
        count, size = len(pictures), self.crop_size
        rows, flip = torch.arange(count, device=self.device), self._uniform(0, 1, count) < 0.5
        views = Views.of(pictures, centre, side, self._angles(count, 18 * self.jitter), flip, size)
        pixels, inside = self.bank.cut(views)
        people = self.people.seen_in(views, flip)
        subject, on_person = people.at(rows, places), rows < self.counts["crops"]
        pixels, covered = self._occluded(pixels, subject)
        inside = inside & self._camera_frame(subject.neck.where(on_person[:, None], size / 2))
        hidden = _at_joints(covered | ~inside, subject.xy)
        flags = torch.where(hidden, subject.flags.clamp(max=1), subject.flags)
        subject = subject._replace(flags=flags * on_person[:, None])
        # A miss may frame somebody by chance, or nearly.
        central = (people.neck - size / 2).norm(dim=-1) < 0.3 * size
        fitting = (TORSO_WIDENING * people.size / size).log().abs() < math.log(2.5)
        empty = torch.where((central & fitting).any(1), torch.nan, 0.0)
        distorted = self._distorted(pixels)
        return Crops(pixels * inside, distorted * inside, subject, torch.where(on_person, 1, empty))

    def _occluded(self, pixels: Tensor, subject: People) -> tuple[Tensor, Tensor]:
        """Cover an ellipse, off the neck, with a piece of another crop. Also give its mask."""
        count, size = len(pixels), self.crop_size
        centre = self._uniform(0.15, 0.85, count, 2) * size
        radii = self._uniform(0.04, 0.22, count, 2) * size
        spares_neck = ((subject.neck - centre) / radii).norm(dim=-1) > 1
        chosen = spares_neck & (self._uniform(0, 1, count) < 0.4 * self.jitter**2)
        steps = torch.arange(size, device=self.device)
        x, y = (((steps - centre[..., None]) / radii[..., None]) ** 2).unbind(1)
        mask = ((x[:, None] + y[..., None] < 1) & chosen[:, None, None])[:, None]
        return torch.where(mask, pixels.roll(1, 0), pixels), mask

    def _camera_frame(self, neck: Tensor) -> Tensor:
        """Give (batch, 1, size, size) flags that cut some crops off, as a camera's edge would."""
        count, size = len(neck), self.crop_size
        # Left, top, right and bottom. A desk or a near camera most often hides the hips.
        chances = self.jitter * neck.new_tensor([0.05, 0.05, 0.05, 0.2])
        cut = self._uniform(0, 1, count, 4) < chances
        reach = torch.where(cut, self._uniform(0.07, 0.4, count, 4) * size, size)
        steps = torch.arange(size, device=self.device)
        low, high = (neck - reach[:, :2])[..., None], (neck + reach[:, 2:])[..., None]
        x, y = ((steps > low) & (steps < high)).unbind(1)
        return (x[:, None] & y[..., None])[:, None]


def _at_joints(mask: Tensor, xy: Tensor) -> Tensor:
    """Read a (batch, 1, size, size) mask at (batch, joints, 2) pixels."""
    size = mask.shape[-1]
    x, y = xy.round().long().clamp(0, size - 1).unbind(-1)
    return mask.flatten(1).gather(1, y * size + x)

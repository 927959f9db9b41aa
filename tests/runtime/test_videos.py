"""Videos and pictures come out whole and upright, or not at all."""

import io
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from mmhri.runtime import InputError, open_source
from mmhri.runtime.files import read_image
from mmhri.runtime.outputs.video import video_file

# Four quarters that no turn or mirror confuses.
QUARTERS = np.kron([[0, 80], [160, 240]], np.ones((16, 32))).astype(np.uint8)
QUARTERS = np.dstack([QUARTERS] * 3)


def encode(path, pictures, codec="libx264", aspect=None, sound=0):
    """Write pictures at 20 a second, and ``sound`` seconds of silence."""
    index_first = dict(movflags="faststart") if path.suffix in (".mp4", ".mov") else {}
    with av.open(str(path), "w", options=index_first) as container:
        stream = container.add_stream(codec, 20)
        context = stream.codec_context
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if aspect:
            context.sample_aspect_ratio = aspect
        audio = container.add_stream("aac", 8000) if sound else None
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode())
        if audio:
            samples = np.zeros((1, 8000 * sound), np.float32)
            silence = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode())
    return path


@pytest.fixture
def noise(rng):
    return rng.integers(0, 255, (40, 32, 32, 3), np.uint8)


def assert_shows(frame, expected):
    assert frame.color.shape == expected.shape
    assert np.abs(frame.color.astype(int) - expected).mean() < 6


CONTAINERS = [
    ("a.mkv", "libx264"),
    ("a.avi", "libx264"),
    ("a.avi", "mpeg4"),
    ("a.avi", "mjpeg"),
    ("a.flv", "libx264"),
    ("a.mp4", "libx264"),
    ("a.mov", "mjpeg"),
]


@pytest.mark.parametrize(("name", "codec"), CONTAINERS)
def test_a_video_is_whole_or_an_error(tmp_path, noise, name, codec):
    path = encode(tmp_path / name, noise, codec)
    times = [frame.time for frame in open_source(path)]
    assert times == pytest.approx(np.arange(40) / 20, abs=2e-3)
    assert open_source(path).count() == pytest.approx(40, abs=3)
    content = path.read_bytes()
    for share in (0.4, 0.6, 0.8):
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(InputError, match=rf"{name}: (cut short|damaged)"):
            list(open_source(path))


def test_an_avi_that_is_cut_between_two_frames_is_an_error(tmp_path, noise):
    path = encode(tmp_path / "a.avi", noise, "mjpeg")
    content = path.read_bytes()
    path.write_bytes(content[: content.index(b"00dc", len(content) // 2)])
    with pytest.raises(InputError, match=r"cut short: it has [01]\.\d of 2\.0 seconds"):
        list(open_source(path))


@pytest.mark.parametrize("name", ["a.mkv", "a.flv", "a.mp4", "a.ts"])
def test_sound_that_outlasts_the_pictures_is_no_cut(tmp_path, noise, name):
    assert len(list(open_source(encode(tmp_path / name, noise, sound=4)))) == 40


def test_a_video_that_ends_on_a_long_frame_is_no_cut(tmp_path):
    with video_file(tmp_path / "a.mkv") as video:
        for time in (0, 0.1, 0.2, 9):
            video.write(QUARTERS, time)
    assert len(list(open_source(tmp_path / "a.mkv"))) == 4


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((-1, 0, 0, -1), lambda picture: np.rot90(picture, 2)),
        ((0, 1, -1, 0), lambda picture: np.rot90(picture, -1)),  # a phone that is held upright
        ((0, -1, 1, 0), np.rot90),
        ((0, 1, 1, 0), lambda picture: picture.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda picture: np.rot90(picture, 2).swapaxes(0, 1)),
    ],
)
def test_a_display_matrix_is_applied_to_every_frame(tmp_path, matrix, shown):
    path = encode(tmp_path / "a.mp4", [QUARTERS] * 3)
    content = path.read_bytes()
    start = content.index(b"tkhd") + 44
    a, b, c, d = (value << 16 for value in matrix)
    path.write_bytes(content[:start] + struct.pack(">5i", a, b, 0, c, d) + content[start + 20 :])
    for frame in open_source(path):
        assert_shows(frame, shown(QUARTERS))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize(("aspect", "width"), [(Fraction(3, 2), 96), (Fraction(1, 2), 32)])
def test_pixels_are_made_square(tmp_path, name, aspect, width):
    [frame] = open_source(encode(tmp_path / name, [QUARTERS], aspect=aspect))
    assert_shows(frame, cv2.resize(QUARTERS, (width, 32)))


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    with video_file(tmp_path / "a.mp4") as video:
        video.write(QUARTERS, 0)
    content = (tmp_path / "a.mp4").read_bytes()
    assert b"Annot" in content
    (tmp_path / "a.mp4").write_bytes(content.replace(b"Annot", b"caf\xe9!"))
    assert_shows(*open_source(tmp_path / "a.mp4"), QUARTERS)


def test_a_video_with_no_times_says_so_and_takes_a_rate(tmp_path, caplog):
    path = encode(tmp_path / "a.mjpeg", [QUARTERS] * 5, "mjpeg")
    assert list(open_source(path, fps=5))[-1].time == pytest.approx(0.8)
    assert not caplog.text
    list(open_source(path))
    assert "--fps" in caplog.text


def test_the_frames_of_a_time_lapse_are_photographs(tmp_path):
    with video_file(tmp_path / "a.mp4") as video:
        for time in (0, 0.1, 5, 10):
            video.write(QUARTERS, time)
    assert [frame.still for frame in open_source(tmp_path / "a.mp4")] == [False, False, True, True]


@pytest.mark.parametrize("name", ["a.HEIC", "a.jpg", "a"])
def test_a_tiled_heic_is_read_whole_whatever_its_name(tmp_path, name):
    import pillow_heif

    if not hasattr(pillow_heif.options, "GRID_TILE_SIZE"):
        pytest.skip("this pillow-heif writes no tiles")
    large = cv2.resize(QUARTERS, (256, 128), interpolation=cv2.INTER_NEAREST)
    content = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(large)).save(content, tile_size=64)
    assert b"grid" in content.getvalue()
    (tmp_path / name).write_bytes(content.getvalue())
    assert_shows(*open_source(tmp_path / name), large)
    (tmp_path / name).write_bytes(content.getvalue()[:-200])
    with pytest.raises(InputError, match="not a readable image"):
        list(open_source(tmp_path / name))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "AVIF"])
def test_a_photograph_is_upright_and_keeps_its_colours(tmp_path, kind):
    import pillow_heif

    pillow_heif.register_heif_opener()
    if kind == "AVIF" and hasattr(pillow_heif, "register_avif_opener"):
        pytest.skip("this pillow-heif writes no rotation into an AVIF")
    reddish = QUARTERS // np.uint8([4, 4, 1])
    exif = Image.Exif()
    exif[0x0112] = 6  # turn it clockwise to show it
    path = tmp_path / dict(JPEG="a.jfif").get(kind, f"a.{kind}")
    Image.fromarray(reddish[..., ::-1]).save(path, kind, exif=exif.tobytes(), quality=95)
    assert_shows(*open_source(path), np.rot90(reddish, -1))


def test_a_cut_jpeg_is_an_error_and_one_with_a_trailer_is_not(tmp_path, rng):
    content = cv2.imencode(".jpg", rng.integers(0, 255, (64, 64, 3), np.uint8))[1].tobytes()
    (tmp_path / "a.jpg").write_bytes(content + b"a phone's motion photo")
    assert read_image(tmp_path / "a.jpg").shape == (64, 64, 3)
    (tmp_path / "a.jpg").write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=r"a\.jpg: not a readable image"):
        read_image(tmp_path / "a.jpg")


def test_running_out_of_memory_is_not_called_damage(tmp_path, monkeypatch, refused):
    def no_memory_in_ffmpeg(*_, **__):
        raise av.error.MemoryError(12, "Cannot allocate memory")

    def no_memory_in_opencv(*_):
        cv2.resize(QUARTERS, (2**30, 2**30))

    cv2.imwrite(str(tmp_path / "a.png"), QUARTERS)
    encode(tmp_path / "a.mp4", [QUARTERS])
    monkeypatch.setattr(av, "open", no_memory_in_ffmpeg)
    monkeypatch.setattr(cv2, "imdecode", no_memory_in_opencv)
    for name in ("a.png", "a.mp4"):
        refused(["record", tmp_path / name, "--out", tmp_path / "take"], f"{name}: out of memory")

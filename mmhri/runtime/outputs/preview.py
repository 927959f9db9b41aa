"""A window that shows frames. Tk draws it, since the OpenCV that we install has no windows."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Callable, Iterator

import cv2
import numpy as np

from mmhri.runtime.errors import InputError

LONGEST_SIDE = 960


@contextmanager
def preview(title: str) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that shows a BGR picture. Closing the window, Q or Escape acts as Ctrl-C."""
    try:
        import tkinter
    except ImportError as error:
        raise InputError("--show needs Python's Tk: install the package python3-tk") from error
    try:
        window = tkinter.Tk(className="mmhri")
    except tkinter.TclError as error:
        raise InputError(f"--show needs a display: {error}") from error
    window.title(title)
    photo, closed = tkinter.PhotoImage(master=window), []
    tkinter.Label(window, image=photo, borderwidth=0).pack()
    window.protocol("WM_DELETE_WINDOW", lambda: closed.append(True))
    for key in ("q", "<Escape>"):
        window.bind(key, lambda _: closed.append(True))

    def show(color: np.ndarray) -> None:
        scale = min(LONGEST_SIDE / max(color.shape), 1)
        smaller = cv2.resize(color, None, fx=scale, fy=scale)
        photo.configure(data=cv2.imencode(".ppm", smaller)[1].tobytes(), format="ppm")
        window.update()
        if closed:
            raise KeyboardInterrupt

    try:
        yield show
    finally:
        window.destroy()

"""Gives an application a job for the GPU, checks the result, and prints its walkers' lines."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

STATS = Path("stats.jsonl")
SIZE = 256
RANDOM = np.random.default_rng(1)


def walkers() -> list[str]:
    return STATS.read_text().splitlines() if STATS.exists() else []


def run(command: str, *more: str, given: bytes = b"") -> bytes:
    done = subprocess.run([*command.split(), *more], input=given, capture_output=True)
    if done.returncode != 0:
        sys.exit((done.stdout + done.stderr).decode(errors="replace")[-2000:])
    return done.stdout


def compare(got: ArrayLike, want: ArrayLike, tolerance: float) -> None:
    error = np.abs(np.asarray(got, float) - np.asarray(want)).max()
    if not error <= tolerance:
        sys.exit(f"the result is out by {error}")


def opencv(job: str) -> list[str]:
    import cv2

    colour = RANDOM.integers(0, 256, (2 * SIZE, 2 * SIZE, 3), dtype=np.uint8)
    grey, real = colour[:, :, 0].copy(), RANDOM.random((SIZE, SIZE), dtype=np.float32)
    jobs: dict[str, tuple[Any, Callable[[Any], Any], float]] = {
        "grey": (colour, lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2GRAY), 1),
        "resize": (colour, lambda a: cv2.resize(a, (320, 200)), 1),
        "sobel": (grey, lambda a: cv2.Sobel(a, cv2.CV_16S, 1, 0), 0),
        "erode": (grey, lambda a: cv2.erode(a, np.ones((3, 3), np.uint8)), 0),
        "median": (grey, lambda a: cv2.medianBlur(a, 3), 0),
        "equalise": (grey, cv2.equalizeHist, 1),
        "gemm": (real, lambda a: cv2.gemm(a, a, 1.0, a, 1.0), 1e-3),
    }
    data, operation, tolerance = jobs[job]
    uploaded = cv2.UMat(data)
    cv2.ocl.finish()
    earlier = len(walkers())
    result = operation(uploaded)
    cv2.ocl.finish()
    lines, got = walkers()[earlier:], result.get()
    cv2.ocl.setUseOpenCL(False)
    compare(got, operation(data), tolerance)
    return lines


def ffmpeg(job: str) -> list[str]:
    frame = RANDOM.integers(0, 256, (SIZE * 3 // 2, SIZE), dtype=np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(frame[:SIZE].astype(float), (3, 3))
    binomial = (windows * np.outer([1, 2, 1], [1, 2, 1])).sum((2, 3)) / 16
    settings, want, tolerance = {
        "transpose": ("=cclock_flip", windows[:, :, 1, 1].T, 0),
        "avgblur": ("=1", windows.mean((2, 3)), 1),
        "erosion": ("", windows.min((2, 3)), 0),
        "convolution": ("=0m=1 2 1 2 4 2 1 2 1:0rdiv=1/16", binomial, 1),
    }[job]
    filtered = run(
        "ffmpeg -v error -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu"
        f" -f rawvideo -pix_fmt yuv420p -s {SIZE}x{SIZE} -i - -f rawvideo -vf",
        f"hwupload,{job}_opencl{settings},hwdownload,format=yuv420p",
        "-",
        given=frame.tobytes(),
    )
    luma = np.frombuffer(filtered, np.uint8).reshape(frame.shape)[:SIZE]
    compare(luma[1:-1, 1:-1], want, tolerance)
    return walkers()


def hashcat(job: str) -> list[str]:
    word = "7qzx"
    digest = hashlib.new(job, word.encode()).hexdigest()
    # Tuning by the clock would give the two drivers different launches. Intel's compiler gets
    # the rotation of a vector wrong, so the width is 1.
    found = run(
        "hashcat -m 0 -a 3 -O --force -n 16 -u 16 -T 64 --backend-vector-width 1 --markov-disable"
        " --hwmon-disable --potfile-disable --restore-disable --logfile-disable",
        digest,
        "?d?l?l?l",
    )
    if f"{digest}:{word}" not in found.decode():
        sys.exit("the word was not found")
    # Earlier walkers clear buffers and warm up, and later ones copy a few bytes.
    parsed = [(line, json.loads(line)) for line in walkers()]
    return [line for line, its in parsed if its["threads"] * its["simd"] >= 26**3][-1:]


def darktable(job: str) -> list[str]:
    side = SIZE * 3 // 4

    def export(name: str, options: str, *more: str) -> tuple[str, Any]:
        log = run(
            f"darktable-cli in.pfm {job}-{name}.pfm --width {side} --height {side} --hq true"
            f" --core --configdir {name} --cachedir . --conf write_sidecar_files=never {options}",
            *more,
        )
        pixels = Path(f"{job}-{name}.pfm").read_bytes()[-12 * side * side :]
        return log.decode(), np.frombuffer(pixels, "<f4")

    picture = RANDOM.uniform(0.1, 0.9, (SIZE, SIZE, 3)).astype("<f4")
    Path("in.pfm").write_bytes(f"PF\n{SIZE} {SIZE}\n-1.0\n".encode() + picture.tobytes())
    options = "-d opencl -d perf --conf opencl=TRUE --conf dt_cpubenchmark=1000000 --conf"
    log, got = export("gpu", options, "opencl_scheduling_profile=very fast GPU")
    if job == "export":
        if "`input color profile' on GPU" not in log:
            sys.exit(f"the export fell back to the CPU:\n{log[-2000:]}")
        compare(got, export("cpu", "--disable-opencl")[1], 2e-3)
    return walkers()


if __name__ == "__main__":
    for variable in "XDG_CONFIG_HOME", "XDG_DATA_HOME":
        os.environ[variable] = os.getcwd()
    applications = {each.__name__: each for each in (opencv, ffmpeg, hashcat, darktable)}
    sys.stdout.write("\n".join(applications[sys.argv[1]](sys.argv[2])))

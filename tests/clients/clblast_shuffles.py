"""Checks CLBlast's SGEMM under a tuning in which sub-groups of 8 pass values by shuffles."""

import ctypes

import numpy as np
import pyopencl as cl
from pyopencl import array

ROWS, COLUMNS, DEPTH = 70, 90, 50
SINGLE, ROW_MAJOR, NOT_TRANSPOSED = 32, 101, 111
TUNINGS = {
    "GemmRoutine": "XGEMM_MIN_INDIRECT_SIZE=1",
    "Xgemm": "GEMMK=1 KREG=4 KWG=1 KWI=1 MDIMA=8 MDIMC=8 MWG=64 NDIMB=8 NDIMC=8 NWG=64 "
    "SA=0 SB=0 STRM=0 STRN=0 VWM=4 VWN=4",
}


def tune(clblast: ctypes.CDLL, device: cl.Device) -> None:
    for kernel, text in TUNINGS.items():
        pairs = [setting.split("=") for setting in text.split()]
        names = (ctypes.c_char_p * len(pairs))(*(name.encode() for name, _ in pairs))
        values = (ctypes.c_size_t * len(pairs))(*(int(value) for _, value in pairs))
        handle, count = ctypes.c_void_p(device.int_ptr), ctypes.c_size_t(len(pairs))
        override = clblast.CLBlastOverrideParameters
        np.testing.assert_equal(override(handle, kernel.encode(), SINGLE, count, names, values), 0)


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    clblast = ctypes.CDLL("libclblast.so.1")
    tune(clblast, queue.device)

    generator = np.random.default_rng(7)
    a = generator.integers(-9, 9, (ROWS, DEPTH)).astype(np.float32)
    b = generator.integers(-9, 9, (DEPTH, COLUMNS)).astype(np.float32)
    left, right = array.to_device(queue, a), array.to_device(queue, b)
    product = array.zeros(queue, (ROWS, COLUMNS), np.float32)

    def matrix(on_device: array.Array) -> list[object]:
        place = [ctypes.c_size_t(0), ctypes.c_size_t(on_device.shape[1])]
        return [ctypes.c_void_p(on_device.data.int_ptr), *place]

    status = clblast.CLBlastSgemm(
        ROW_MAJOR,
        NOT_TRANSPOSED,
        NOT_TRANSPOSED,
        *map(ctypes.c_size_t, (ROWS, COLUMNS, DEPTH)),
        ctypes.c_float(1),
        *matrix(left),
        *matrix(right),
        ctypes.c_float(0),
        *matrix(product),
        ctypes.byref(ctypes.c_void_p(queue.int_ptr)),
        None,
    )
    np.testing.assert_equal(status, 0)
    np.testing.assert_array_equal(product.get(), a @ b)


if __name__ == "__main__":
    main()

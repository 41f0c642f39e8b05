"""Watches the compiler process from the application's side. Takes a scenario's name."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import pyopencl as cl

# The compiler inherits this, which tells it from those of other tests.
MARK = os.environ["RUNTIME_TEST_MARK"] = str(uuid.uuid4())


def build(context: cl.Context) -> None:
    """Builds a program that no cache can hold."""
    cl.Program(context, f"kernel void k{uuid.uuid4().hex}(global int *x) {{ *x = 1; }}").build()


def built_context() -> cl.Context:
    context = cl.create_some_context(interactive=False)
    build(context)
    return context


def compilers() -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_compiler = (process / "exe").readlink().name == "cruller-compiler"
            if is_compiler and MARK.encode() in (process / "environ").read_bytes():
                found.append(int(process.name))
    return found


def kill_compiler() -> None:
    (compiler,) = compilers()
    os.kill(compiler, signal.SIGKILL)


def eventually(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_kept_and_unseen() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    leaky = os.pipe()[1]
    os.set_inheritable(leaky, True)
    context = built_context()
    (compiler,) = compilers()
    build(context)
    assert compilers() == [compiler]
    assert os.readlink(f"/proc/self/fd/{leaky}") not in [
        os.readlink(path) for path in Path(f"/proc/{compiler}/fd").iterdir()
    ]
    with contextlib.suppress(ChildProcessError):
        raise AssertionError(f"the application has a child: {os.waitpid(-1, os.WNOHANG)}")

    cl.unload_platform_compiler(context.devices[0].platform)
    eventually(lambda: not compilers())
    assert signal.SIGCHLD not in signal.sigpending()


def is_replaced_if_killed_while_idle() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    context = built_context()
    kill_compiler()
    eventually(lambda: not compilers())
    build(context)


def is_not_shared_after_a_fork_without_handlers() -> None:
    context = built_context()
    queue, devices = cl.CommandQueue(context), context.devices
    child = ctypes.PyDLL(None)._Fork()
    if child == 0:
        signal.alarm(120)
        refusal = ctypes.CDLL("libOpenCL.so.1").clFinish(ctypes.c_void_p(queue.int_ptr))
        build(cl.Context(devices))
        os._exit((refusal, len(compilers())) != (cl.status_code.INVALID_COMMAND_QUEUE, 2))
    assert os.waitpid(child, 0)[1] == 0
    build(context)


def log_is_shown_although_forked_while_showing_one() -> None:
    os.environ["OCL_OUTPUT_BUILD_LOG"] = "1"
    context = cl.create_some_context(interactive=False)
    devices, (reader, writer), errors = context.devices, os.pipe(), os.dup(2)

    def warn(within: cl.Context, letters: int) -> None:
        cl._cl._Program(within, "#warning " + "w" * letters)._build(b"", None)

    # The log is more than the pipe holds, so the thread stays in the middle of it.
    os.dup2(writer, 2)
    threading.Thread(target=warn, args=(context, 1 << 18), daemon=True).start()
    os.read(reader, 1)
    child = os.fork()
    os.dup2(errors, 2)
    if child == 0:
        signal.alarm(60)
        warn(cl.Context(devices), 1)
        os._exit(0)
    os._exit(os.waitpid(child, 0)[1] != 0)


def crash_fails_one_build() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    context = built_context()
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder, "endless.h")
        os.mkfifo(header)

        def kill_once_reading() -> None:
            with header.open("w"):
                kill_compiler()

        threading.Thread(target=kill_once_reading, daemon=True).start()
        failure = ""
        try:
            cl.Program(context, f'#include "{header}"').build()
        except cl.RuntimeError as error:
            failure = str(error)
    assert "BUILD_PROGRAM_FAILURE" in failure and "it was killed" in failure, failure
    build(context)


def ends_with_the_application() -> None:
    """Even if it is not listening, and a fork of the application lives on."""
    released, release = os.pipe()
    application = os.fork()
    if application == 0:
        os.close(release)
        built_context()
        (compiler,) = compilers()
        os.kill(compiler, signal.SIGSTOP)
        if os.fork() == 0:
            os.read(released, 1)
        os.kill(os.getpid(), signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(application, 0)[1]) == -signal.SIGKILL
    eventually(lambda: not compilers())


def ends_although_forked_during_a_build() -> None:
    """The fork holds the descriptors of a compiler that was at work, and outlives its parent."""
    released, release = os.pipe()
    os.mkfifo("slow.h")
    application = os.fork()
    if application == 0:
        os.close(release)
        # PyOpenCL's own `Program` would open the header too.
        program = cl._cl._Program(cl.create_some_context(interactive=False), '#include "slow.h"')
        builder = threading.Thread(target=program._build, args=(b"", None))
        builder.start()
        with open("slow.h", "w") as header:
            if os.fork() == 0:
                header.close()
                os.read(released, 1)
                os._exit(0)
        builder.join()
        os._exit(len(compilers()))
    assert os.waitstatus_to_exitcode(os.waitpid(application, 0)[1]) == 1
    eventually(lambda: not compilers())


def takes_no_directory_or_preloaded_library() -> None:
    Path("noisy.c").write_text(
        "#include <unistd.h>\n"
        '__attribute__((constructor)) void greet(void) { write(1, "good morning", 12); }'
    )
    subprocess.run(["cc", "-shared", "-fPIC", "noisy.c", "-o", "noisy.so"], check=True)
    os.environ["LD_PRELOAD"] = os.path.abspath("noisy.so")
    built_context()
    (compiler,) = compilers()
    assert os.readlink(f"/proc/{compiler}/cwd") == "/"


def closed_standard_streams_stay_closed() -> None:
    errors = os.dup(2)
    os.closerange(0, 3)
    os.chdir("/")
    try:
        context = built_context()
        reopened = [number for number in range(3) if os.path.exists(f"/proc/self/fd/{number}")]
        build(context)
    finally:
        os.dup2(errors, 2)
    assert reopened == []


if __name__ == "__main__":
    globals()[sys.argv[1]]()

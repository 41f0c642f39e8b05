"""Builds what is too much for the compiler, and then something plain. Takes a scenario's name."""

import os
import resource
import sys
import tempfile
from pathlib import Path

import pyopencl as cl
from program_cache import built, context, program_of, write
from runtime_compiler import build, compilers, eventually

DOUBLED_ARGUMENTS = f"#define TWICE(x) x x\n{'TWICE(' * 40};{')' * 40}"


def kernel(body: str) -> str:
    return f"kernel void k(global int *p) {{ {body}; }}"


def refused(source: str, reason: str, options: str = "") -> None:
    program = program_of(source)
    try:
        program._build(options.encode(), None)
    except cl.RuntimeError as error:
        assert error.code == cl.status_code.BUILD_PROGRAM_FAILURE, error
        log = program.get_build_info(context.devices[0], cl.program_build_info.LOG)
        assert reason in log, log
    else:
        raise AssertionError(f"nothing was refused for {reason!r}")


def refused_once(source: str, reason: str) -> None:
    refused(source, reason)
    build(context)


def start_again(**variables: str) -> None:
    """The compiler reads its limits when it starts."""
    cl.unload_platform_compiler(context.devices[0].platform)
    eventually(lambda: not compilers())
    os.environ.update(variables)


def source_size() -> None:
    reason, line = "passes the limit of 32 MiB", f"/*{' ' * (1 << 20)}*/\n"
    refused_once(line * 32, reason)

    write("large.h", line)
    assert built('#include "large.h"\n' * 30 + kernel("")).kernel_names == "k"
    refused_once('#include "large.h"\n' * 33, reason)

    os.truncate("large.h", 1 << 40)
    refused_once('#include "large.h"', "File too large")

    doublings = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    refused_once(f"#define M0 ;{' ' * 1000};\n{doublings}M60", reason)
    refused_once(DOUBLED_ARGUMENTS, reason)


def nesting() -> None:
    built(kernel(f"*p = {'(' * 250}1{')' * 250}"))
    refused_once(kernel(f"*p = {'(' * 300}1{')' * 300}"), "nesting level exceeded maximum of 256")
    write("self.h", '#include "self.h"')
    refused_once('#include "self.h"', "#include nested too deeply")
    built(kernel(f"*p = {'~' * 5000}*p"))
    refused_once(kernel(f"*p = {'~' * 1_000_000}*p"), "nests too deeply")


def private_memory() -> None:
    built(kernel("int a[1 << 16]; a[p[1]] = 1; *p = a[*p]"))
    for length, reason in [
        ("(1 << 16) + 1", "bytes of private memory, and the limit is 262144"),
        ("1L << 33", "private memory take more than"),
    ]:
        refused_once(kernel(f"int a[{length}] = {{1}}; a[p[1]] = 1; *p = a[*p]"), reason)


def time() -> None:
    os.mkfifo("silent.h")
    start_again(CRULLER_BUILD_SECONDS="2")
    refused_once('#include "silent.h"', "time limit of 2 s, which CRULLER_BUILD_SECONDS sets")
    start_again(CRULLER_BUILD_SECONDS="1m")
    refused(kernel(""), 'CRULLER_BUILD_SECONDS is "1m"')


def memory() -> None:
    start_again(CRULLER_BUILD_MIB="200")
    refused_once(DOUBLED_ARGUMENTS, "memory limit of 200 MiB, which CRULLER_BUILD_MIB sets")

    # The system may refuse first.
    start_again(CRULLER_BUILD_MIB="")
    build(context)
    (compiler,) = compilers()
    assert Path(f"/proc/{compiler}/oom_score_adj").read_text() == "1000\n"
    pages = int(Path(f"/proc/{compiler}/statm").read_text().split()[0])
    resource.prlimit(compiler, resource.RLIMIT_AS, (pages * resource.getpagesize(),) * 2)
    refused_once(DOUBLED_ARGUMENTS, "out of memory")


def crash() -> None:
    refused_once("#pragma clang __debug crash", "the compiler crashed with SIG")
    refused_once("#pragma clang __debug llvm_fatal_error", "internal compiler error")


def nothing_is_written() -> None:
    with tempfile.TemporaryDirectory() as folder:
        start_again(TMPDIR=folder)
        os.chdir(folder)
        os.utime(folder, (0, 0))
        module = "#pragma clang module build m\nmodule m {}\n#pragma clang module endbuild\n"
        refused(module, "unable to open output file")
        for value in ["-otext", "-load", "@text", ";>text", "`>text`"]:
            built(kernel(""), f"-I {value}")
            refused(kernel(""), "macro name must be an identifier", f"-U {value} -D {value}")
        assert os.stat(folder).st_mtime == 0


if __name__ == "__main__":
    globals()[sys.argv[1]]()

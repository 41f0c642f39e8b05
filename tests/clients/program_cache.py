"""Builds programs again and again, and watches for the compiler. Takes a scenario's name."""

import fcntl
import os
import resource
import shutil
import signal
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyopencl as cl
from runtime_compiler import compilers, eventually

CACHE = Path(os.environ["XDG_CACHE_HOME"], "cruller")
# A kernel's name shows which text was compiled.
INCLUDING = '#include "name.h"\nkernel void NAME() {}'
context = cl.create_some_context(interactive=False)


def program_of(source: str) -> cl._cl._Program:
    """PyOpenCL's own `Program` has a cache, and adds options."""
    return cl._cl._Program(context, source)


def built(source: str, options: str = "") -> cl.Program:
    program = program_of(source)
    program._build(options.encode(), None)
    return cl.Program(program)


def starts_compiler(work: Callable[[], object]) -> bool:
    cl.unload_platform_compiler(context.devices[0].platform)
    eventually(lambda: not compilers())
    work()
    return bool(compilers())


def expect(verdict: str, name: str, source: str, options: str = "") -> None:
    def build() -> None:
        assert built(source, options).kernel_names == name

    assert ("miss" if starts_compiler(build) else "hit") == verdict, (name, source, options)


def expect_miss_then_hit(name: str, source: str, options: str = "") -> None:
    expect("miss", name, source, options)
    expect("hit", name, source, options)


def write(path: str, text: str) -> None:
    """Leaves the same time on every file, which must not hide a change."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    os.utime(path, (0, 0))


def entries(folder: Path = CACHE) -> list[Path]:
    return sorted(folder.glob("*.cruller-cache"))


def in_processes(*works: Callable[[], None], status: int = 0, **variables: str | None) -> None:
    """Each process reads the cache's settings for itself."""
    global context
    children = []
    for work in works:
        children.append(os.fork())
        if children[-1] == 0:
            try:
                for name, value in variables.items():
                    os.environ.pop(name, None)
                    os.environ.update({} if value is None else {name: value})
                context = cl.create_some_context(interactive=False)
                work()
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
    assert all(os.waitpid(child, 0)[1] == status for child in children)


def a_hit_is_the_same_build() -> None:
    source = "#warning careful\nkernel void NAME() {}"
    programs = []
    for is_first in [True, False]:
        assert starts_compiler(lambda: programs.append(built(source, "-DNAME=a"))) == is_first
        log = programs[-1].get_build_info(context.devices[0], cl.program_build_info.LOG)
        assert "<source>:1:2: warning: careful" in log
    assert programs[0].binaries == programs[1].binaries
    expect_miss_then_hit("b", source, "-DNAME=b")
    os.chdir("/")
    in_processes(partial(expect, "hit", "a", source, "-DNAME=a"))
    assert CACHE.stat().st_mode & 0o777 == 0o700
    assert [path.stat().st_mode & 0o777 for path in entries()] == [0o600] * 2


def every_file_that_was_sought_counts() -> None:
    options = "-I absent -I first -I second"
    Path("first").mkdir()
    for folder, name in [("second", "a"), ("second", "b"), ("first", "c"), ("absent", "d")]:
        write(f"{folder}/name.h", f"#define NAME {name}")
        expect_miss_then_hit(name, INCLUDING, options)
    write("name.h", '#if __has_include("more.h")\n#define NAME f\n#else\n#define NAME e\n#endif')
    expect_miss_then_hit("e", INCLUDING, options)
    write("more.h", "")
    expect_miss_then_hit("f", INCLUDING, options)
    os.chdir("first")
    expect_miss_then_hit("c", INCLUDING, options)


def a_copy_is_not_a_link() -> None:
    write(
        "a.h",
        "#pragma once\n#ifdef NAME\n#undef NAME\n#define NAME twice\n#else\n#define NAME once\n#endif",
    )
    os.symlink("a.h", "name.h")
    expect_miss_then_hit("once", f'#include "a.h"\n{INCLUDING}')
    os.remove("name.h")
    write("name.h", Path("a.h").read_text())
    expect_miss_then_hit("twice", f'#include "a.h"\n{INCLUDING}')


def objects_and_links_are_kept() -> None:
    def make(name: str) -> None:
        program = program_of(INCLUDING)
        program.compile(b"", None, [("name.h", program_of(f"#define NAME {name}"))])
        assert cl.link_program(context, [cl.Program(program)]).kernel_names == name

    assert [starts_compiler(partial(make, name)) for name in "abab"] == [True, True, False, False]


def the_clock_is_never_kept() -> None:
    source = "#define JOIN(a, b) a##b\nkernel void k(global char *p) { *p = STAMP[*p]; }"
    for stamp in ["__DATE__", "JOIN(__TI,ME__)", "__TIMESTAMP__"]:
        built(source, f"-w -DSTAMP={stamp}")
    assert entries() == []
    expect_miss_then_hit("k", "// __DATE__\nkernel void k() {}")


def a_bad_entry_is_replaced() -> None:
    built("kernel void other() {}")
    (other,) = entries()
    built("kernel void k() {}")
    (entry,) = set(entries()) - {other}
    good = entry.read_bytes()

    def replace_with_pipe() -> None:
        entry.unlink()
        os.mkfifo(entry)

    texts = [b"", good[:-1], good[:-9] + bytes([good[-9] ^ 1]) + good[-8:], other.read_bytes()]
    spoilers: list[Callable[[], object]] = [partial(entry.write_bytes, text) for text in texts]
    spoilers += [partial(entry.chmod, 0o666), replace_with_pipe]
    for spoil in spoilers:
        spoil()
        expect_miss_then_hit("k", "kernel void k() {}")


def large(number: int) -> str:
    """A program of about 100 KiB."""
    return f"constant int t[25000] = {{1}}; kernel void k{number}(global int *p) {{ *p = t[*p]; }}"


def the_least_recently_used_go() -> None:
    write(str(CACHE / "notes.txt"), "not the cache's")

    def work() -> None:
        for number in range(24):
            built(large(number))
            built(large(0))
            assert sum(path.stat().st_size for path in entries()) <= 1 << 20
        for verdict, number in [("hit", 0), ("hit", 23), ("hit", 20), ("miss", 1)]:
            expect(verdict, f"k{number}", large(number))

    in_processes(work, CRULLER_CACHE_MIB="1")
    assert (CACHE / "notes.txt").exists()


def processes_share_it() -> None:
    def work(start: int) -> None:
        for number in range(start, start + 12):
            assert built(large(number % 12)).kernel_names == f"k{number % 12}"

    in_processes(*[partial(work, start) for start in range(8)], CRULLER_CACHE_MIB="1")
    assert entries()


def a_killed_writer_does_no_harm() -> None:
    def work(number: int, event: int) -> None:
        """Has the kernel send SIGKILL at the first such event in the folder."""
        folder = os.open(CACHE, os.O_RDONLY)
        fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, event)
        built(large(number))

    def killed(number: int, event: int) -> None:
        in_processes(partial(work, number, event), status=signal.SIGKILL)

    os.environ["CRULLER_CACHE_MIB"] = "1"
    built("kernel void first() {}")
    for number, (event, verdict) in enumerate(
        [(fcntl.DN_MODIFY, "miss"), (fcntl.DN_CREATE, "miss"), (fcntl.DN_RENAME, "hit")]
    ):
        killed(number, event)
        expect(verdict, f"k{number}", large(number))
        expect("hit", f"k{number}", large(number))
    (abandoned,) = CACHE.glob(".*")
    for number in range(3, 16):
        built(large(number))
    assert not abandoned.exists()


def an_unfit_tally_is_replaced() -> None:
    built("kernel void first() {}")
    tally = CACHE / "cruller-tally"
    tally.chmod(0o660)
    expect_miss_then_hit("a", "kernel void a() {}")
    os.truncate(tally, 1 << 40)
    expect_miss_then_hit("b", "kernel void b() {}")
    assert tally.stat().st_size == len(entries())


def a_full_or_read_only_disk_still_serves() -> None:
    """Runs with `failing_disk.c` preloaded."""
    built(large(0))
    kept = entries()
    for fault in ["full", "read-only"]:
        os.environ["DISK_IS"] = fault
        expect("hit", "k0", large(0))
        for _ in range(2):
            expect("miss", "k1", large(1))
        assert entries() == kept
    del os.environ["DISK_IS"]
    expect_miss_then_hit("k1", large(1))


def it_may_vanish() -> None:
    for _ in range(2):
        expect_miss_then_hit("k", "kernel void k() {}")
        shutil.rmtree(CACHE)


def it_can_be_moved_or_off() -> None:
    here, source = Path.cwd(), "kernel void k() {}"
    kept = partial(expect_miss_then_hit, "k", source)

    def not_kept() -> None:
        for _ in range(2):
            expect("miss", "k", source)

    def complains() -> None:
        log = built(source).get_build_info(context.devices[0], cl.program_build_info.LOG)
        assert 'CRULLER_CACHE_MIB is "1G"' in log

    def with_small_files() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        # No more than compile, since the simulated GPU's memory is a file too.
        program_of(source).compile(b"", None, [])

    write("file", "")
    in_processes(not_kept, CRULLER_CACHE_MIB="0")
    in_processes(complains, CRULLER_CACHE_MIB="1G")
    in_processes(not_kept, CRULLER_CACHE_DIR="file/below")
    in_processes(not_kept, CRULLER_CACHE_DIR="/proc/self")
    in_processes(not_kept, XDG_CACHE_HOME=None, HOME=None)
    in_processes(not_kept, XDG_CACHE_HOME=None, HOME=str(here / "absent"))
    in_processes(with_small_files)
    assert not list(here.rglob("*.cruller-cache"))
    in_processes(kept, CRULLER_CACHE_DIR="my cache")
    in_processes(kept, XDG_CACHE_HOME="relative", HOME=str(here))
    assert len(entries(here / "my cache")) == len(entries(here / ".cache/cruller")) == 1


if __name__ == "__main__":
    globals()[sys.argv[1]]()

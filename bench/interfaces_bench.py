"""The cost of a call from C, glog, Abseil and Python, beside what their users have today.

    bench/interfaces_bench.py BUILD_FOLDER PREFIX_OF_GLOG_AND_ABSEIL [CASE...]

Each figure is the median of three runs, on one thread. A collector writes a text file meanwhile.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Each case's name, its number of calls and its description.
CASES = [
    ("fprintf", 200_000, "C: fprintf and fflush"),
    ("c_printf", 500_000, "C: LOGCHUTE_LOGF"),
    ("c_fields", 500_000, "C: LOGCHUTE_LOG_FIELDS, three fields"),
    ("c_text", 500_000, "C: logchute_log"),
    ("glog_flushed", 100_000, "glog: its own file, flushed after each line"),
    ("glog_buffered", 100_000, "glog: its own file, which a crash cuts short"),
    ("glog_bridge", 100_000, "glog: the bridge"),
    ("glog_nowhere", 100_000, "glog: no output at all"),
    ("absl_stderr", 100_000, "Abseil: standard error, into a file"),
    ("absl_bridge", 100_000, "Abseil: the bridge"),
    ("absl_nowhere", 100_000, "Abseil: no output at all"),
    ("python_file", 20_000, "Python: FileHandler"),
    ("python_chute", 20_000, "Python: logchute.Handler"),
    ("python_file_extra", 20_000, "Python: FileHandler, printing three extra values"),
    ("python_chute_extra", 20_000, "Python: logchute.Handler, three fields"),
    ("python_null", 20_000, "Python: NullHandler"),
]
# It takes the same arguments as interfaces.cpp. The FileHandler writes the line that we write.
PYTHON_PROGRAM = """
import logchute, logging, sys, timeit
case, calls, folder = sys.argv[1], int(sys.argv[2]), sys.argv[3]
has_extra = case.endswith("extra")
handler = logchute.Handler() if "chute" in case else logging.NullHandler()
if "file" in case:
    handler = logging.FileHandler(folder + "/python.log")
    handler.setFormatter(logging.Formatter(
        "[%(asctime)s] [%(name)s] [%(levelname)s] [%(filename)s:%(lineno)d] %(message)s"
        + " order=%(order)s user=%(user)s paid=%(paid)s" * has_extra))
log = logging.getLogger("orders")
log.addHandler(handler)
log.setLevel(logging.INFO)
call = ('log.info("order filled", extra={"order": 42, "user": "ada", "paid": True})' if has_extra
        else 'log.info("order %d filled for %s", 42, "ada")')
print(timeit.timeit(call, globals=globals(), number=calls) / calls * 1e9)
"""


def compiled(build: Path, libraries: Path) -> Path:
    """Builds interfaces.cpp on the shared library, unless that has been done."""
    source, program = ROOT / "bench/interfaces.cpp", build / "bin/interfaces"
    inputs = [source, *ROOT.glob("bridges/**/*.h"), *ROOT.glob("c_api/include/**/*.h")]
    if program.exists() and all(program.stat().st_mtime > each.stat().st_mtime for each in inputs):
        return program
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "libglog", "absl_log", "absl_log_initialize"],
        env={**os.environ, "PKG_CONFIG_PATH": f"{libraries}/lib/pkgconfig"}, text=True)
    subprocess.run(
        ["c++", "-std=c++20", "-O2", "-DNDEBUG", "-DWITH_ABSEIL", "-DGLOG_USE_GLOG_EXPORT",
         f"-I{ROOT}/c_api/include", f"-I{ROOT}/bridges/include", str(source), "-o", str(program),
         f"-L{build}/c_api", "-llogchute_c", f"-Wl,-rpath,{build}/c_api:{libraries}/lib",
         *flags.split()], check=True)
    return program


def nanoseconds(build: Path, command: list[str]) -> float:
    with tempfile.TemporaryDirectory(dir=build) as folder, open(f"{folder}/stderr", "w") as errors:
        return float(subprocess.check_output(
            [str(build / "bin/logchute"), "run", "--file", f"{folder}/app.log", "--", *command,
             folder], stderr=errors, env={**os.environ, "PYTHONPATH": str(build / "python")}))


def main(build: Path, libraries: Path, wanted: list[str]) -> None:
    program = compiled(build, libraries)
    print("| call | ns |\n|---|--:|")
    for case, calls, description in CASES:
        if wanted and case not in wanted:
            continue
        command = [sys.executable, "-Bc", PYTHON_PROGRAM] if "python" in case else [str(program)]
        runs = [nanoseconds(build, [*command, case, str(calls)]) for _ in range(3)]
        print(f"| {description} | {statistics.median(runs):,.0f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])

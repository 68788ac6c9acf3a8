"""The build backend (PEP 517) that pip calls. It builds the C library with CMake, and packs it.

It needs no other Python package, so pip can install logchute on a machine with no network.
"""

from __future__ import annotations

import base64
import hashlib
import re
import shutil
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
METADATA = """Metadata-Version: 2.1
Name: logchute
Version: {version}
Summary: A logging.Handler whose records survive a crash of the program
Requires-Python: >=3.8
"""
WHEEL = """Wheel-Version: 1.0
Generator: logchute
Root-Is-Purelib: false
Tag: {tag}
"""
ONLY_THE_C_LIBRARY = [
    "-DBUILD_TESTING=OFF",
    "-DLOGCHUTE_BUILD_COLLECTOR=OFF",
    "-DLOGCHUTE_BUILD_CRASH_HANDLER=OFF",
    "-DLOGCHUTE_INSTALL=OFF",
    "-DLOGCHUTE_SPDLOG_TARGET=",
]


class UnsupportedOperation(Exception):
    """The exception that PEP 517 defines for an operation that a backend does not support."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the package is built from the whole checkout; build a wheel")


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        version, files = build_package(Path(folder))
    # The library does not use Python's C API, so one wheel serves every version of Python.
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    info = f"logchute-{version}.dist-info"
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{info}/WHEEL"] = WHEEL.format(tag=tag).encode()
    files[f"{info}/RECORD"] = (record_of(files) + f"{info}/RECORD,,\n").encode()

    name = f"logchute-{version}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory) / name, "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return name


def build_package(build: Path) -> tuple[str, dict[str, bytes]]:
    """Returns the release's version, and the package's files by their paths in the wheel."""
    if not (ROOT / "c_api").is_dir():
        raise SystemExit("The rest of the checkout is missing. Use pip 21.3 or later.")
    if not shutil.which("cmake"):
        raise SystemExit("CMake is not on the PATH. Install CMake 3.24 and a C++20 compiler.")
    subprocess.run(["cmake", "-S", str(ROOT), "-B", str(build), *ONLY_THE_C_LIBRARY], check=True)
    subprocess.run(["cmake", "--build", str(build), "--config", "Release", "--parallel", "4",
                    "--target", "python_package"], check=True)
    cache = (build / "CMakeCache.txt").read_text(errors="replace")
    [version] = re.findall(r"^CMAKE_PROJECT_VERSION:\w+=(.*)", cache, re.M)
    package = sorted((build / "python" / "logchute").iterdir())
    return version, {f"logchute/{each.name}": each.read_bytes() for each in package}


def record_of(files: dict[str, bytes]) -> str:
    def digest(content: bytes) -> str:
        return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")

    return "".join(f"{path},sha256={digest(data)},{len(data)}\n" for path, data in files.items())

"""Compares a package's licences with the dependencies that the build declares."""

import re
from pathlib import Path

NOT_IN_A_PACKAGE = {"benchmark", "gtest", "pkgconfig", "threads"}
SPELLING = {"absl": "abseil", "toml": "toml++"}


def missing_licences(package, *more):
    folder = package / "share/doc/logchute/licenses"
    texts = {path.stem.lower(): path.read_text() for path in folder.glob("*.txt")}
    build = (Path(__file__).parents[2] / "cmake/dependencies.cmake").read_text().lower()
    declared = set(re.findall(r"(?:^logchute_pin|find_package)\((\w+)", build, re.M))
    names = [SPELLING.get(name, name) for name in declared - NOT_IN_A_PACKAGE]
    referred_to = re.findall(r"common-licenses/([\w.-]*\w)", "".join(texts.values()))
    return [name for name in [*names, "gcc", "logchute", *more] if not texts.get(name)] + [
        name for name in referred_to if not (folder / "common-licenses" / name).is_file()
    ]

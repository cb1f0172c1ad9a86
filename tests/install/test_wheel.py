"""setuptools packs only what pyproject.toml lists, and npm only what package.json does."""

import json
import tomllib
import zipfile
from pathlib import Path


def sources(checkout):
    """Each folder that the wheel is made from, and its place in the wheel."""
    setup = tomllib.loads((checkout / "pyproject.toml").read_text())["tool"]["setuptools"]
    tops = {package.partition(".")[0] for package in setup["packages"]} | {*setup["package-dir"]}
    return {setup["package-dir"].get(top, top): top.replace(".", "/") for top in tops}


def test_the_wheel_holds_every_module_and_data_file_and_nothing_else(checkout, wheel):
    wanted = {
        f"{place}/{file.relative_to(checkout / folder).as_posix()}"
        for folder, place in sources(checkout).items()
        for file in (checkout / folder).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted


def test_the_bundle_holds_all_that_the_wheel_is_built_from(checkout):
    packed = json.loads((checkout / "package.json").read_text(encoding="utf-8"))["files"]
    assert {"pyproject.toml", *(Path(folder).parts[0] for folder in sources(checkout))} <= {*packed}

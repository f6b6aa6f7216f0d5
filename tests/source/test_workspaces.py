"""Imports between the projects of one repository."""

import pytest

from toolcost.source.project import Project

IMPORTER = "services/a/src/svc_a/main.py"
# Two libraries offer `common`, so only what the service declares can tell them apart.
LIBRARIES = {
    "libs/new/pyproject.toml": '[project]\nname = "Acme.New"',
    "libs/new/src/common/__init__.py": "",
    "libs/old/pyproject.toml": '[project]\nname = "acme-old"',
    "libs/old/src/common/__init__.py": "",
    IMPORTER: "",
}


@pytest.fixture
def resolve(project):
    return lambda files, name, importer=IMPORTER: Project(project(files)).resolve_import(name, importer)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["acme-new>=1"]'),
        ("pyproject.toml", '[project.optional-dependencies]\nllm = ["acme_new[all]"]'),
        ("pyproject.toml", '[dependency-groups]\nrun = ["acme-new"]'),
        ("pyproject.toml", "[tool.uv.sources]\nacme-new = { workspace = true }"),
        ("pyproject.toml", '[tool.uv.sources]\nx = { path = "../../libs/new" }'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nx = { path = "../../libs/new", develop = true }'),
        ("pyproject.toml", '[tool.poetry.group.main.dependencies]\nx = { path = "../../libs/new/" }'),
        ("pyproject.toml", '[project]\ndependencies = ["x @ {root:uri}/../../libs/new"]'),
        ("pyproject.toml", '[project]\ndependencies = ["x @ file:///${PROJECT_ROOT}/../../libs/new"]'),
        ("requirements.txt", b"\xef\xbb\xbf-e ../../libs/new  # ours\r\nopenai\r\n"),
        ("requirements.txt", "../../libs/new[all]"),
        ("requirements.txt", "-e libs/new"),
        ("Pipfile", '[packages]\nx = { path = "../../libs/new" }'),
    ],
)
def test_a_declared_dependency_is_the_one_imported(file, text, resolve):
    assert resolve(LIBRARIES | {f"services/a/{file}": text}, "common") == "libs/new/src/common/__init__.py"


def test_requirements_that_include_each_other(resolve):
    files = {"services/a/requirements.txt": "-r base.txt", "services/a/base.txt": "-r requirements.txt\nacme-old"}
    assert resolve(LIBRARIES | files, "common") == "libs/old/src/common/__init__.py"


def test_a_dependency_of_a_dependency(resolve):
    files = {
        "services/a/requirements.txt": "middle",
        "libs/middle/pyproject.toml": '[project]\nname = "middle"\ndependencies = ["acme-old"]',
        "libs/middle/middle.py": "",
    }
    assert resolve(LIBRARIES | files, "common") == "libs/old/src/common/__init__.py"


def test_an_undeclared_library_is_found_only_if_it_is_the_only_one(resolve):
    assert resolve(LIBRARIES | {"services/a/pyproject.toml": "not TOML"}, "common") is None
    assert resolve({"libs/old/src/common/__init__.py": None}, "common") == "libs/new/src/common/__init__.py"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", '[tool.setuptools.package-dir]\n"" = "lib"'),
        ("pyproject.toml", '[tool.setuptools.packages.find]\nwhere = ["lib"]'),
        ("pyproject.toml", '[tool.poetry]\npackages = [{ include = "common", from = "lib" }]'),
        ("pyproject.toml", '[tool.uv.build-backend]\nmodule-root = "lib"'),
        ("pyproject.toml", '[tool.pdm.build]\npackage-dir = "lib"'),
        ("pyproject.toml", '[tool.hatch.build.targets.wheel]\npackages = ["lib/common"]'),
        ("setup.py", 'setup(name="x", package_dir={"": "lib"})'),
        ("setup.cfg", "[options]\npackage_dir =\n    = lib"),
    ],
)
def test_a_source_folder_of_another_name(file, text, resolve):
    assert resolve({f"libs/x/{file}": text, "libs/x/lib/common/a.py": ""}, "common.a") == "libs/x/lib/common/a.py"


def test_one_service_does_not_import_the_scripts_of_another(resolve):
    files = {"services/a/pyproject.toml": "", "services/b/pyproject.toml": "", "services/b/prompts.py": ""}
    assert resolve(files, "prompts") is None


def test_a_published_dependency_is_not_taken_for_a_folder_of_that_name(resolve):
    files = {"services/a/requirements.txt": "mcp", "tools/x/pyproject.toml": "", "tools/x/mcp/__init__.py": ""}
    assert resolve(files, "mcp") is None


@pytest.mark.parametrize("init", [None, "__path__ = __import__('pkgutil').extend_path(__path__, __name__)"])
def test_a_namespace_package_has_portions_in_several_projects(init, project):
    shared, main = "libs/shared/src/acme/shared/__init__.py", "services/a/src/acme/a/main.py"
    files = dict.fromkeys([shared, main, "libs/shared/pyproject.toml", "services/a/pyproject.toml"], "")
    found = Project(project(files | ({"services/a/src/acme/__init__.py": init} if init else {})))
    assert found.resolve_import("acme.shared", main) == shared
    assert found.resolve_import("shared", main, 2) == shared
    assert found.submodule(found.resolve_import("acme", main), "shared") == shared
    assert found.module_name(shared) == "acme.shared"

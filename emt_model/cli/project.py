"""Creation of a DVC project with its own copy of the pipeline and the library."""

import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from emt_model.errors import UserError

PACKAGE_DIRECTORY = Path(__file__).parents[1]
TEMPLATE_DIRECTORY = (
    PACKAGE_DIRECTORY / "project"
    if (PACKAGE_DIRECTORY / "project").is_dir()
    else PACKAGE_DIRECTORY.parent
)
"""A wheel contains the template inside the package. In a checkout, it is the repository root."""
REQUIRED_FILES = "dvc.yaml", "params.yaml", ".dvc/config", ".dvc/.gitignore"
OPTIONAL_FILES = ".gitignore", ".dvcignore", "README.md"
"""An existing version of these files is kept, and is not a conflict."""
MAX_LISTED_CONFLICTS = 5
"""Keeps the error message to one short line."""


def create_project(project_directory: Path) -> str:
    """Copy the template into `project_directory`, and return the next steps for the user.

    No existing file is overwritten. If one differs from the template, nothing is written.
    """
    if not shutil.which("git"):
        raise UserError("DVC requires git, which is not installed.")
    template_files = _list_template_files()
    missing_files = {
        name: path
        for name, path in template_files.items()
        if not (project_directory / name).exists()
    }
    conflicts = [
        name
        for name, path in template_files.items()
        if name not in (*missing_files, *OPTIONAL_FILES)
        and (project_directory / name).read_bytes() != path.read_bytes()
    ]
    if conflicts:
        raise UserError(
            f"{project_directory} already contains a different "
            f"{', '.join(conflicts[:MAX_LISTED_CONFLICTS])}. Nothing was written."
        )
    for name, path in missing_files.items():
        (project_directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, project_directory / name)

    is_committed = _initialize_repository(project_directory, missing_files) or not missing_files
    commit_hint = "" if is_committed else "Commit the new files, which `dvc exp run` requires.\n"
    return (
        f"{project_directory} is ready.\n{commit_hint}"
        "Run `dvc repro` there to train on the built-in corpus. For your own data, first set\n"
        "corpus, data.captions and data.images in params.yaml."
    )


def _list_template_files() -> dict[str, Path]:
    """Return the source path of each template file, keyed by its relative path in a project."""
    template_files = {
        name: TEMPLATE_DIRECTORY / name for name in (*REQUIRED_FILES, *OPTIONAL_FILES)
    }
    template_files["README.md"] = Path(__file__).with_name("project_readme.md")
    for source_directory in (TEMPLATE_DIRECTORY / "pipeline", PACKAGE_DIRECTORY):
        for path in source_directory.rglob("*"):
            relative_path = path.relative_to(source_directory.parent)
            if path.is_file() and not {"__pycache__", "project"} & set(relative_path.parts):
                template_files[relative_path.as_posix()] = path
    return template_files


def _initialize_repository(project_directory: Path, file_names: Iterable[str]) -> bool:
    """Create a git repository and commit `file_names`. Return whether a commit was made.

    An existing repository is left unchanged.
    """

    def run_git(*arguments: str) -> bool:
        process = subprocess.run(["git", *arguments], cwd=project_directory, capture_output=True)
        return process.returncode == 0

    if (project_directory / ".git").exists():
        return False
    if not (run_git("init") and run_git("add", "--force", *file_names)):
        return False
    has_identity = run_git("var", "GIT_AUTHOR_IDENT")
    options = [] if has_identity else ["-c", "user.name=emt init", "-c", "user.email="]
    return run_git(*options, "commit", "--message", "Start an Emergent Translation project")

"""The entry point of `make bench`."""

import platform
import re
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import torch
import typer
from typer import Argument, Option

from benchmarks import contention, interfaces, latency, paper, serve, transformer, translate
from emt_model.data.corpus import Direction
from emt_model.data.text_files import read_text
from emt_model.errors import UserError, handle_user_errors
from emt_model.files import write_text
from emt_model.nn.device import get_autocast_dtype, select_device
from pipeline.tables.markdown import replace_marked_block

Suite = StrEnum(
    "Suite",
    ["paper", "transformer", "decoding", "waits", "translate", "interfaces", "serve", "contention"],
)


def describe_hardware() -> str:
    """Return the device name, the CPU capability, the autocast dtype and the torch version."""
    device, cpuinfo_path = select_device(), Path("/proc/cpuinfo")
    if device.type == "cuda":
        device_name = torch.cuda.get_device_name()
    else:
        cpuinfo = cpuinfo_path.read_text() if cpuinfo_path.exists() else ""
        match = re.search(r"model name\s*: (.*)", cpuinfo)
        device_name = (
            f"{match[1] if match else platform.machine()}, {torch.get_num_threads()} cores"
        )
    capability = torch.backends.cpu.get_cpu_capability()
    dtype_name = str(get_autocast_dtype(device)).removeprefix("torch.")
    torch_version = torch.__version__.partition("+")[0]
    return f"{device_name} ({capability}, {dtype_name}), torch {torch_version}"


def main(
    suites: Annotated[list[Suite] | None, Argument(help="Default: all but decoding.")] = None,
    mirror_directory: Annotated[
        Path, Option("--mirror", help="A directory that contains Multi30k and Flickr8k.")
    ] = Path("../shared/data"),
    baseline_script: Annotated[
        Path, Option("--baseline", help="The paper's model in plain PyTorch. Skipped if missing.")
    ] = Path("../shared/baseline/plain_paper.py"),
    peer_python: Annotated[
        Path, Option("--peers", help="The Python interpreter of the peers' environment.")
    ] = Path(".cache/peers/bin/python"),
    repeat_count: Annotated[int, Option("--turns", min=1, help="Runs of each measurement.")] = 3,
    target_language: Annotated[
        str, Option("--target", help="The language that the Transformers translate English into.")
    ] = "de",
    bleu_threshold: Annotated[
        float, Option("--goal", help="The validation BLEU at which their training stops.")
    ] = 35,
    model_path: Annotated[
        Path | None,
        Option("--model", exists=True, help="A model to time, instead of one that is trained."),
    ] = None,
    input_path: Annotated[
        Path | None,
        Option("--input", exists=True, help="English lines, which --model translates to --target."),
    ] = None,
    checkout_directory: Annotated[
        Path | None,
        Option("--checkout", help="Another commit's files, which translate also times."),
    ] = None,
    page_path: Annotated[
        Path | None,
        Option("--into", help="A Markdown page with <!-- SUITE --> and <!-- end --> to fill."),
    ] = None,
) -> None:
    """Time emt_model and its peers, and write the tables to metrics/speed."""
    mirror_directory = mirror_directory.absolute()
    baseline_script, peer_python = baseline_script.absolute(), peer_python.absolute()
    suites = suites or [suite for suite in Suite if suite != Suite.decoding]
    if Suite.decoding in suites and not model_path:
        raise UserError("The decoding suite requires --model, a `transformer` from English.")
    if bool(model_path) != bool(input_path) and suites != [Suite.decoding]:
        raise UserError("--model and --input require each other.")
    if checkout_directory and not (checkout_directory / "emt_model").is_dir():
        raise UserError(f"--checkout is {checkout_directory}, which has no emt_model directory.")
    task = None
    if model_path and input_path:
        lines, direction = read_text(input_path).splitlines(), Direction("en", target_language)
        task = translate.TranslationTask(model_path.absolute(), lines, direction)
    needs_mirror = bool(set(suites) & {Suite.paper, Suite.transformer, Suite.decoding})
    if needs_mirror and not (mirror_directory / "flickr8k/images").is_dir():
        raise UserError(
            f"{mirror_directory} has no flickr8k/images. Set --mirror to a data mirror."
        )
    for suite in suites:
        with TemporaryDirectory() as temporary_directory:
            project_directory = Path(temporary_directory)
            if suite == Suite.paper:
                report = paper.run_suite(
                    mirror_directory, baseline_script, peer_python, repeat_count
                )
            elif suite in (Suite.transformer, Suite.decoding):
                report = transformer.run_suite(
                    project_directory,
                    mirror_directory,
                    peer_python,
                    repeat_count,
                    target_language,
                    bleu_threshold,
                    model_path.absolute() if model_path and suite == Suite.decoding else None,
                )
            elif suite in (Suite.translate, Suite.interfaces, Suite.serve):
                suite_task = task or translate.train_default_task(project_directory)
                if suite == Suite.serve:
                    report = serve.run_suite(suite_task, repeat_count)
                elif suite == Suite.interfaces:
                    report = interfaces.run_suite(suite_task, project_directory)
                else:
                    report = translate.run_suite(suite_task, checkout_directory, repeat_count)
                if not task:
                    report += " The model is `roundtrip`, on the built-in generated corpus."
            elif suite == Suite.contention:
                report = contention.run_suite(repeat_count)
            else:
                report = latency.run_suite(project_directory, repeat_count)
        report = f"{report}\n\nMeasured on: {describe_hardware()}."
        print(report, flush=True)
        write_text(Path(f"metrics/speed/{suite}.md"), f"{report}\n")
        if page_path:
            write_text(page_path, replace_marked_block(page_path.read_text("utf-8"), suite, report))


if __name__ == "__main__":
    with handle_user_errors():
        typer.run(main)

"""Run a stage in the number of processes and machines that the `workers` parameters specify."""

import os
import socket
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from filelock import FileLock

from emt_model.errors import UserError
from emt_model.nn import distributed
from pipeline.support import paths

LOOPBACK_INTERFACE_INDEX = 1


def launch_workers(module: str, run_task: Callable[[], object]) -> None:
    """Call `run_task` in this process, or restart `module` under torchrun in every worker."""
    plan = paths.read_plan("workers")
    if torch.distributed.is_torchelastic_launched():
        with distributed.init_process_group():
            run_task()
    elif plan["processes"] == plan["machines"] == 1:
        run_task()
    else:
        _run_torchrun(module, plan["processes"], plan["machines"], plan["address"])


def lock_directory(directory: Path) -> AbstractContextManager[Any]:
    """Return a lock that excludes other runs from `directory`. Rank 0 holds it for all workers."""
    return FileLock(f"{directory}.lock") if distributed.get_rank() == 0 else nullcontext()


def _run_torchrun(module: str, process_count: int, machine_count: int, address: str | None) -> None:
    from torch.distributed import run
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, torch.get_num_threads() // process_count)))
    options = [f"--nproc-per-node={process_count}", f"--nnodes={machine_count}"]
    options += ["--rdzv-backend=c10d"]
    try:
        with TemporaryDirectory() as store_directory:
            if machine_count > 1:
                options += [f"--rdzv-endpoint={address}"]
            else:  # rendezvous through a file, and communicate over the loopback interface
                options += [f"--rdzv-endpoint={store_directory}/store"]
                options += ["--rdzv-conf=store_type=file", "--local-addr=127.0.0.1"]
                interface_name = socket.if_indextoname(LOOPBACK_INTERFACE_INDEX)
                os.environ.setdefault("GLOO_SOCKET_IFNAME", interface_name)
            run.main([*options, "--module", module, *sys.argv[1:]])
    except SignalException as error:
        raise KeyboardInterrupt from error
    except ChildFailedError as error:
        failed_rank, _ = error.get_first_failure()
        raise UserError(
            f"Worker {failed_rank} stopped. Run again to resume from the saved progress."
        ) from error

"""Joining a cluster, and running a kernel in one of its workers."""

import math
import os
from collections.abc import Mapping
from typing import Any

import ray
from ray._private import ray_constants

from .._arrays import as_array
from .._kernels import Kernel, Result


def connect(address: str | None = None, **options: Any) -> None:
    """Joins the cluster at `address` or `RAY_ADDRESS`, or else starts one here, on loopback and without usage reports.

    `map_shards` and `train` call it; call it yourself before you make a dataset. It does nothing once Ray is
    initialised. `options` are those of `ray.init`.
    """
    if ray.is_initialized():
        return
    if address := address or os.environ.get("RAY_ADDRESS"):
        ray.init(address, **options)
    else:
        keep_local()
        options.setdefault("include_dashboard", False)
        ray.init("local", **options)


def keep_local() -> None:
    # Without this switch, Ray on Linux listens on every interface, even if it is given 127.0.0.1.
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    ray_constants.ENABLE_RAY_CLUSTER = False


def keep_to_own_cores() -> None:
    """Otherwise each worker would start a thread for every core of its machine."""
    cores = ray.get_runtime_context().get_assigned_resources().get("CPU", 1)  # type: ignore[no-untyped-call]
    os.environ.setdefault("RAYON_NUM_THREADS", str(math.ceil(cores)))


def own_device(device: str) -> str:
    """Ray does not hide the GPUs from a worker that has asked for none."""
    gpus = ray.get_runtime_context().get_assigned_resources().get("GPU", 0)  # type: ignore[no-untyped-call]
    return "cpu" if device == "auto" and not gpus else device


def run(kernel: Kernel, arguments: Mapping[str, Any], device: str) -> Result:
    keep_to_own_cores()
    values = kernel._bind((), arguments)
    # What lies in the object store is read-only.
    copies = {name: as_array(name, own).copy() for name, own in values.items() if kernel.parameters[name].is_output}
    return kernel._run(values | copies, own_device(device))

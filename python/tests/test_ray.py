import operator
import os
import signal
from collections import Counter
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
import ray
from ray.cluster_utils import Cluster
from scipy import special

import squall
import squall.ray
from squall.ray._cluster import keep_local, own_device
from squall.ray._training import _Team

NODE = {"num_cpus": 1, "object_store_memory": 300 << 20}
K = squall.compile("""use squall::prelude::*;
#[kernel] fn scale(by: i64, id: &[i64], #[input(zeros(id.len()))] scaled: &mut [i64]) -> (i64, i64) {
    let (mut sum, mut most) = (0, i64::MIN);
    for i in parallel(0..id.len()) { scaled[i] = by * id[i]; sum += id[i]; most = most.max(id[i]); }
    (sum, most)
}""")


def test_with_no_address_ray_starts_on_loopback_without_reports():
    try:
        squall.ray.connect(**NODE)
        mapped = squall.ray.map_shards(
            K.scale, ({"id": np.array([n, 1])} for n in range(5)), shared={"by": 2}, combine=[operator.add, max]
        )
        assert mapped.returned == (15, 4) and mapped.outputs["scaled"][::2].tolist() == [0, 2, 4, 6, 8]
        ours = psutil.Process().children(recursive=True)
        sockets = [own for process in [psutil.Process(), *ours] for own in process.net_connections()]
        listening = {own.laddr.ip.removeprefix("::ffff:") for own in sockets if own.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
        assert psutil.Process(mapped.reports[0].process).environ()["RAY_USAGE_STATS_ENABLED"] == "0"
    finally:
        ray.shutdown()


@pytest.fixture(scope="module")
def cluster():
    keep_local()
    nodes = Cluster(initialize_head=True, head_node_args=NODE | {"include_dashboard": False})
    nodes.add_node(**NODE)
    squall.ray.connect(nodes.address)
    yield nodes
    ray.shutdown()
    nodes.shutdown()


def repeated(molecules, copies):
    positions, bonds, params, offsets = molecules.values()
    starts = np.arange(copies, dtype=np.uint32)
    return {
        "positions": np.tile(positions, (copies, 1)),
        "bonds": (bonds + starts[:, None, None] * len(positions)).reshape(-1, 2),
        "params": np.tile(params, (copies, 1)),
        "offsets": np.append(offsets[:-1] + starts[:, None] * len(bonds), np.uint32(copies * len(bonds))),
    }


@pytest.mark.parametrize("kills", [False, True])
def test_a_thousand_times_the_molecules(cluster, gallery, molecules, rdkit, kills):
    kernel, whole = gallery("bond_stretch").molecule_energies, repeated(molecules, 1000)
    # No two copies are alike, so a shard that is lost, doubled or out of place shows.
    stiffness = np.linspace(1, 2, 1000)
    whole["params"][:, 0] *= stiffness.repeat(len(molecules["params"]))
    alone = kernel.run(**whole, device="cpu").outputs["energies"]
    np.testing.assert_allclose(alone, np.outer(stiffness, rdkit).ravel(), rtol=1e-10)

    shard, ended = repeated(molecules, 20), []

    def progress(report):
        ended.append(report)
        if kills and len(ended) == 25:
            os.kill(report.process, signal.SIGKILL)

    shards = (shard | {"params": params} for params in np.split(whole["params"], 50))
    mapped = squall.ray.map_shards(kernel, shards, device="cpu", progress=progress)
    np.testing.assert_array_equal(mapped.outputs["energies"], alone)
    assert len({report.node for report in mapped.reports}) == 2
    assert max(Counter(own.process for own in mapped.reports if own.figures.compile_ms).values(), default=0) <= 1
    assert not kills or ended[24].process != ended[-1].process


def test_a_dataset_is_mapped_and_reduced(cluster):
    numbers = ray.data.range(1000, override_num_blocks=3)
    rows = squall.ray.map_dataset(K.scale, numbers, shared={"by": 3}).take_all()
    assert sorted((row["id"], row["scaled"]) for row in rows) == [(n, 3 * n) for n in range(1000)]
    assert squall.ray.reduce_dataset(K.scale, numbers, [operator.add, max], shared={"by": 1}) == (499_500, 999)


def test_errors_reach_the_caller(cluster):
    with pytest.raises(squall.InputError, match="`combine`"):
        squall.ray.map_shards(K.scale, [{}])
    with pytest.raises(squall.Fault, match="index out of bounds"):
        squall.ray.map_shards(K.scale, [{"by": 1, "id": [1, 2], "scaled": np.zeros(1, np.int64)}], combine=max)


STEPS, RATE, THRESHOLD = 150, 0.5, 0.004


@pytest.fixture(scope="module")
def lesson():
    """Data with noisy labels, its loss in NumPy, and the loss that plain descent reaches there."""
    random = np.random.default_rng(0)
    samples = random.standard_normal((4096, 128), np.float32)
    labels = (samples @ random.standard_normal((128, 10)) / 6 + random.gumbel(size=(4096, 10))).argmax(1)

    def loss(weights):
        return -special.log_softmax(samples @ weights, 1)[np.arange(4096), labels].mean()

    weights = np.zeros((128, 10))
    for _ in range(STEPS):
        weights -= RATE * samples.T @ (special.softmax(samples @ weights, 1) - np.eye(10)[labels]) / 4096
    shards = [{"samples": samples[half::2], "labels": labels[half::2].astype(np.uint32)} for half in (0, 1)]
    return shards, loss, loss(weights)


def test_training_matches_one_process_and_outlives_primaries(cluster, lesson):
    (shards, loss, alone), kernel = lesson, squall.load(Path(__file__).with_name("classifier.rs")).descend

    def train(progress=None):
        first = np.zeros((128, 10), np.float32)
        return squall.ray.train(kernel, first, shards, steps=STEPS, rate=RATE, threshold=THRESHOLD, progress=progress)

    def kill(step):
        # The second is the former backup, so the third server must have caught up.
        if step.number in (40, 80):
            os.kill(step.primaries[0], signal.SIGKILL)

    calm, troubled = train(), train(kill)
    print(
        f"loss {loss(calm.parameters):.5f} against {alone:.5f}, {calm.bytes_sent / calm.dense_bytes:.2%} of the bytes"
    )
    assert loss(calm.parameters) == pytest.approx(alone, rel=0.01) and alone < 0.6 * calm.losses[0]
    assert calm.bytes_sent < troubled.bytes_sent <= troubled.dense_bytes / 10
    assert (calm.replaced, troubled.replaced) == (0, 2)
    np.testing.assert_array_equal(troubled.parameters, calm.parameters)


def test_a_worker_that_was_given_no_gpu_stays_on_the_cpu(cluster):
    assert ray.get(ray.remote(own_device).remote("auto")) == "cpu"


def test_a_worker_that_ray_kills_for_memory_is_replaced(monkeypatch):
    outcomes = iter([ray.exceptions.OutOfMemoryError("killed"), (0.5, [])])

    def get(_):
        if isinstance(outcome := next(outcomes), Exception):
            raise outcome
        return outcome

    monkeypatch.setattr(ray, "get", get)
    team = _Team(lambda number: Mock(), 1, [], 1.0)
    assert team.step([]) == [(0.5, [])] and team.replaced == 1

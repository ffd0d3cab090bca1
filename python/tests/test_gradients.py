import pickle
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from rdkit import Chem, RDConfig
from rdkit.Chem import rdForceFieldHelpers
from scipy import optimize

import squall

ROOT = Path(__file__).resolve().parents[2]
KERNELS = squall.compile("""
use squall::prelude::*;
#[kernel]
fn rosenbrock(x: &[f64], steepness: f64) -> f64 {
    parallel(1..x.len()).map(|i| steepness * (x[i] - x[i - 1].powi(2)).powi(2) + (1.0 - x[i - 1]).powi(2)).sum()
}
#[kernel]
fn springs(points: &[Vec3<f64>], anchor: Vec3<f64>) -> f64 {
    points.iter().map(|point| (*point - anchor).length_squared()).sum()
}""")
X = np.linspace(-1, 2, 7)


@pytest.mark.parametrize("device", ["reference", "cpu", "webgpu"])
def test_the_gradient_and_the_hessian_are_scipys(device):
    value, gradient = KERNELS.rosenbrock.value_and_grad()(X, 100, device=device)
    assert value == pytest.approx(optimize.rosen(X))
    np.testing.assert_allclose(gradient, optimize.rosen_der(X))
    hessian_times = pickle.loads(pickle.dumps(KERNELS.rosenbrock.gradient("x").tangent("x", "d_x")))
    product = hessian_times.run(X, 100, t_x=X**2, device=device).outputs["t_d_x"]
    np.testing.assert_allclose(product, optimize.rosen_hess_prod(X, X**2))


def test_each_gradient_has_its_arguments_shape():
    points = np.arange(12.0).reshape(2, 2, 3)
    _, (by_points, by_anchor) = KERNELS.springs.value_and_grad("points", "anchor")(points, [1, 2, 3])
    np.testing.assert_array_equal(by_points, 2 * (points - [1, 2, 3]), strict=True)
    np.testing.assert_array_equal(by_anchor, -by_points.sum(axis=(0, 1)), strict=True)
    _, by_steepness = KERNELS.rosenbrock.value_and_grad("steepness")(X, 100)
    assert isinstance(by_steepness, float) and by_steepness == pytest.approx(((X[1:] - X[:-1] ** 2) ** 2).sum())


def test_scipy_minimises_it_from_a_flat_point():
    found = optimize.minimize(KERNELS.springs.value_and_grad(), np.zeros(6), args=([1, 2, 3],), jac=True)
    np.testing.assert_allclose(found.x, [1, 2, 3] * 2, atol=1e-6)


def test_an_unknown_parameter_is_named():
    with pytest.raises(squall.InputError, match="no parameter `y`"):
        KERNELS.rosenbrock.value_and_grad("y")


def test_the_example_reaches_rdkits_minima(tmp_path):
    source, target = str(tmp_path / "in.sdf"), str(tmp_path / "out.sdf")
    ligands = Chem.SDMolSupplier(str(Path(RDConfig.RDContribDir) / "PBF/testData/egfr.sdf"), removeHs=False)
    molecules = list(islice(ligands, 8))
    with Chem.SDWriter(source) as writer:
        for molecule in molecules:
            writer.write(molecule)
    subprocess.run([sys.executable, "-B", ROOT / "examples/minimise.py", source, target, "cpu"], check=True)
    for before, after in zip(molecules, Chem.SDMolSupplier(target, removeHs=False), strict=True):
        [(_, expected)] = rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(before, maxIters=10_000)
        [(_, as_saved)] = rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(after, maxIters=0)
        assert [after.GetDoubleProp("MMFF94_ENERGY"), as_saved] == pytest.approx([expected] * 2, abs=1e-3)

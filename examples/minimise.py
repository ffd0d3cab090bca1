"""Minimises the MMFF94 energy of every molecule in an SDF file: `python minimise.py IN.sdf OUT.sdf [DEVICE]`.

The molecules need their hydrogens and 3D coordinates. The energy and the optimiser are in `shaders/gallery/minimise.rs`.
"""

import sys
from pathlib import Path

import numpy as np
from force_field import arguments, read
from rdkit import Chem

import squall

KERNELS = Path(__file__).parent.parent / "shaders/gallery/minimise.rs"


def main(source: str, target: str, device: str = "auto") -> None:
    molecules = read(source)
    given = arguments(molecules)
    result = squall.load(KERNELS).minimise.run(**given, device=device)
    with Chem.SDWriter(target) as writer:
        each_positions = np.split(given["positions"], given["starts"][1:-1, 0])
        for molecule, positions, energy in zip(molecules, each_positions, result.outputs["energies"], strict=True):
            molecule.GetConformer().SetPositions(positions)
            molecule.SetDoubleProp("MMFF94_ENERGY", energy)
            writer.write(molecule)
    print(f"{len(molecules) - result.returned} of {len(molecules)} molecules have converged")


if __name__ == "__main__":
    main(*sys.argv[1:])

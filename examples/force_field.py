"""Reads molecules with RDKit, and lays out their MMFF94 terms as `shaders/gallery/minimise.rs` takes them."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import radians
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers

MILLIDYNE_ANGSTROM = 143.9325
"""In kcal/mol."""
COULOMB = 332.0716
LINEAR_ATOM_TYPES = (4, 53, 61)


class Term(NamedTuple):
    atoms: Sequence[int]
    params: Sequence[float]


class ForceField:
    """The terms of one molecule, as the kernels take them."""

    def __init__(self, molecule: Any) -> None:
        self.molecule = molecule
        self.table = rdForceFieldHelpers.MMFFGetMoleculeProperties(molecule)
        if self.table is None:
            raise ValueError(f"MMFF94 has no parameters for {molecule.GetProp('_Name')!r}")
        self.neighbours = [[other.GetIdx() for other in atom.GetNeighbors()] for atom in molecule.GetAtoms()]
        self.bonded = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in molecule.GetBonds()]

    def is_linear(self, atom: int) -> bool:
        return self.table.GetMMFFAtomType(atom) in LINEAR_ATOM_TYPES

    def bonds(self) -> Iterator[Term]:
        for atoms in self.bonded:
            _, stiffness, rest = self.table.GetMMFFBondStretchParams(self.molecule, *atoms)
            yield Term(atoms, [MILLIDYNE_ANGSTROM / 2 * stiffness, rest])

    def angles(self) -> Iterator[Term]:
        for centre, around in enumerate(self.neighbours):
            for a, b in combinations(around, 2):
                _, stiffness, rest = self.table.GetMMFFAngleBendParams(self.molecule, a, centre, b)
                _, *couplings = self.table.GetMMFFStretchBendParams(self.molecule, a, centre, b) or (0, 0, 0)
                lengths = [self.table.GetMMFFBondStretchParams(self.molecule, centre, end)[2] for end in (a, b)]
                bend = [MILLIDYNE_ANGSTROM / 2 * stiffness, radians(rest), self.is_linear(centre)]
                yield Term([a, centre, b], [*bend, *(MILLIDYNE_ANGSTROM * each for each in couplings), *lengths])

    def planes(self) -> Iterator[Term]:
        for centre, around in enumerate(self.neighbours):
            if len(around) == 3:
                stiffness = self.table.GetMMFFOopBendParams(self.molecule, around[0], centre, *around[1:])
                for out in around if stiffness else []:
                    a, b = (atom for atom in around if atom != out)
                    yield Term([a, centre, b, out], [MILLIDYNE_ANGSTROM / 2 * stiffness])

    def torsions(self) -> Iterator[Term]:
        for b, c in self.bonded:
            for a, d in product(self.neighbours[b], self.neighbours[c]):
                is_torsion = len({a, b, c, d}) == 4 and not self.is_linear(b) and not self.is_linear(c)
                if is_torsion and (found := self.table.GetMMFFTorsionParams(self.molecule, a, b, c, d)):
                    _, v1, v2, v3 = found
                    yield Term([a, b, c, d], [(v1 + v3) / 2 + v2, (v1 - 3 * v3) / 2, -v2, 2 * v3])

    def pairs(self) -> Iterator[Term]:
        """As in RDKit, separate fragments do not act on each other."""
        bonds_between = Chem.GetDistanceMatrix(self.molecule)
        charges = [self.table.GetMMFFPartialCharge(atom) for atom in range(len(self.neighbours))]
        for a, b in combinations(range(len(charges)), 2):
            if 3 <= bonds_between[a, b] < len(charges):
                radius, depth = self.table.GetMMFFVdWParams(a, b)[2:]
                share = 0.75 if bonds_between[a, b] == 3 else 1.0
                yield Term([a, b], [1 / radius, depth, COULOMB * share * charges[a] * charges[b]])


def arguments(molecules: Sequence[Any]) -> dict[str, Any]:
    """Those of the kernel `minimise`, by name."""
    fields = [ForceField(molecule) for molecule in molecules]
    first_atoms = np.cumsum([0, *(molecule.GetNumAtoms() for molecule in molecules)])
    arrays = {"positions": np.concatenate([molecule.GetConformer().GetPositions() for molecule in molecules])}
    starts = [first_atoms]
    bonded = [ForceField.bonds, ForceField.angles, ForceField.planes, ForceField.torsions]
    for table, kinds, atom_count, param_count in [("bonded", bonded, 4, 7), ("pair", [ForceField.pairs], 2, 3)]:
        atoms: list[list[int]] = []
        params: list[list[float]] = []
        for terms_of in kinds:
            rows = [len(atoms)]
            for field, first in zip(fields, first_atoms.tolist(), strict=False):
                for term in terms_of(field):
                    atoms.append([first + atom for atom in term.atoms] + [first] * (atom_count - len(term.atoms)))
                    params.append([*term.params] + [0.0] * (param_count - len(term.params)))
                rows.append(len(atoms))
            starts.append(np.array(rows))
        arrays[f"{table}_atoms"] = np.array(atoms, np.uint32).reshape(-1, atom_count)
        arrays[f"{table}_params"] = np.array(params, np.float64).reshape(-1, param_count)
    return arrays | {"starts": np.column_stack(starts).astype(np.uint32)}


def read(path: str) -> list[Any]:
    molecules = list(Chem.SDMolSupplier(path, removeHs=False))
    for number, molecule in enumerate(molecules, start=1):
        if (
            molecule is None
            or not molecule.GetConformer().Is3D()
            or Chem.AddHs(molecule).GetNumAtoms() > molecule.GetNumAtoms()
        ):
            raise ValueError(f"molecule {number} of {path} cannot be read, or lacks its hydrogens or 3D coordinates")
    return molecules

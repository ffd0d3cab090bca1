pub struct Molecule<'m> {
    pub positions: &'m [f64],
    pub bonds: &'m [[u32; 2]],
}

impl Molecule<'_> {
    pub fn stretch(&self, atoms: [u32; 2]) -> f64 {
        let [from, to] = atoms.map(|atom| self.positions[atom as usize]);
        (to - from).powi(2)
    }
}

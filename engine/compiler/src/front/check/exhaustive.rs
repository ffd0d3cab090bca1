//! Whether patterns cover every value.
//!
//! A pattern is a union of boxes: each box confines some scalars of the value to ranges. The search splits the space
//! along one scalar at a time, until every piece lies inside a box or outside them all.

use super::*;

/// Positions that lead from the value to a scalar, through references.
type Path = Vec<usize>;
type Constraints = Vec<(Path, Ty, i128, i128)>;

/// Splitting is exponential at worst; real matches need a few hundred steps.
const STEPS: usize = 200_000;

pub(super) struct Coverage(Vec<Constraints>);

impl Coverage {
    pub fn of(pattern: &Pattern) -> Coverage {
        Coverage(boxes(pattern, &[]))
    }
}

fn boxes(pattern: &Pattern, path: &[usize]) -> Vec<Constraints> {
    match &pattern.kind {
        PatternKind::Wild | PatternKind::Bind { rest: None, .. } => vec![Vec::new()],
        PatternKind::Bind { rest: Some(inner), .. } | PatternKind::Deref(inner) => boxes(inner, path),
        PatternKind::Integers(from, to) => vec![vec![(path.to_vec(), pattern.ty.clone(), *from, *to)]],
        PatternKind::Floats { .. } => Vec::new(),
        PatternKind::Or(cases) => cases.iter().flat_map(|case| boxes(case, path)).collect(),
        PatternKind::Parts(parts) => parts.iter().fold(vec![Vec::new()], |product, (position, part)| {
            let of_part = boxes(part, &[path, &[*position]].concat());
            let pairs = product.iter().flat_map(|left| of_part.iter().map(move |right| [&left[..], right].concat()));
            // Dropping boxes can only ask for a `_` arm that Rust would not.
            pairs.take(4096).collect()
        }),
    }
}

impl Checker<'_, '_> {
    pub(super) fn require_coverage(&mut self, ty: &Ty, patterns: Vec<Coverage>, span: Span) -> Result<()> {
        let boxes: Vec<_> = patterns.into_iter().flat_map(|coverage| coverage.0).collect();
        if self.covers(boxes, &mut { STEPS })? {
            return Ok(());
        }
        let message = format!("not every value of `{}` is matched", self.show(ty));
        Err(Diagnostic::new(Code::Pattern, span, message)
            .help("add a `_ => …` arm, or use `if let` or `let … else`")
            .into())
    }

    fn covers(&mut self, boxes: Vec<Constraints>, steps: &mut usize) -> Result<bool> {
        if boxes.iter().any(Vec::is_empty) {
            return Ok(true);
        }
        *steps = steps.saturating_sub(boxes.len());
        let Some((path, ty, ..)) = boxes.first().map(|first| &first[0]).filter(|_| *steps > 0) else {
            return Ok(false);
        };
        let ty = self.inference.shallow(ty);
        let samples: BTreeSet<i128> = match (ty.kind, ty.scalar()) {
            (Kind::Enum(id), _) => self.front.enumeration(id, Span::default())?.discriminants.iter().copied().collect(),
            (_, Some(scalar)) => {
                // Rust does not take `usize` to end anywhere.
                let (least, greatest) = if scalar == Type::Usize { (0, i128::MAX) } else { scalar.bounds() };
                let ranges = boxes.iter().flatten().filter(|range| range.0 == *path);
                let after_each = ranges.map(|range| range.3.saturating_add(1));
                after_each.chain([least]).filter(|value| (least..=greatest).contains(value)).collect()
            }
            _ => return Ok(false),
        };
        for sample in samples {
            let admits =
                |own: &&Constraints| own.iter().all(|(at, _, from, to)| at != path || (from..=to).contains(&&sample));
            let remainder = |own: &Constraints| own.iter().filter(|range| range.0 != *path).cloned().collect();
            if !self.covers(boxes.iter().filter(admits).map(remainder).collect(), steps)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

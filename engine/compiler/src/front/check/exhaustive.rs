//! Whether patterns cover every value.
//!
//! A pattern is a union of boxes: each box confines some scalars of the value to ranges. The number of an enum's variant
//! and the length of a slice count as scalars. The search splits the space along one scalar at a time, until every piece
//! lies inside a box or outside them all.

use super::*;

/// Splitting is exponential at worst; real matches need a few hundred steps.
const STEPS: usize = 200_000;
/// Dropping boxes can only ask for a `_` arm that Rust would not.
const MOST_BOXES: usize = 4096;

/// A step from a value towards one of its scalars, through references.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Part(usize),
    FromEnd(usize),
    /// The variant or the length.
    Shape,
}

#[derive(Clone)]
struct Constraint {
    path: Vec<Step>,
    ty: Ty,
    from: i128,
    to: i128,
}

type Boxes = Vec<Vec<Constraint>>;

pub(super) struct Coverage(Boxes);

impl Coverage {
    pub fn of(pattern: &Pattern) -> Coverage {
        Coverage(boxes(pattern, &[]))
    }
}

fn boxes(pattern: &Pattern, path: &[Step]) -> Boxes {
    let constraint = |steps: &[Step], from: usize, to: i128| Constraint {
        path: [path, steps].concat(),
        ty: pattern.ty.clone(),
        from: from as i128,
        to,
    };
    fn by_position(parts: &[(usize, Pattern)]) -> Vec<(Step, &Pattern)> {
        parts.iter().map(|(position, part)| (Step::Part(*position), part)).collect()
    }
    let (own, parts) = match &pattern.kind {
        PatternKind::Wild | PatternKind::Bind { rest: None, .. } => (None, Vec::new()),
        PatternKind::Bind { rest: Some(inner), .. } | PatternKind::Deref(inner) => return boxes(inner, path),
        PatternKind::Integers(from, to) => (Some(Constraint { from: *from, ..constraint(&[], 0, *to) }), Vec::new()),
        PatternKind::Compared(_) => return Vec::new(),
        PatternKind::Or(cases) => return cases.iter().flat_map(|case| boxes(case, path)).collect(),
        PatternKind::Parts(parts) => (None, by_position(parts)),
        PatternKind::Variant(variant, parts) => {
            (Some(constraint(&[Step::Shape], *variant, *variant as i128)), by_position(parts))
        }
        PatternKind::Elements { front, middle, back } => {
            let least = front.len() + back.len();
            let length = constraint(&[Step::Shape], least, if middle.is_some() { i128::MAX } else { least as i128 });
            // An array's last elements have fixed places.
            let skipped = middle.as_ref().and_then(|middle| middle.ty.length());
            let step = |position: usize| {
                skipped.map_or(Step::FromEnd(back.len() - position), |skipped| {
                    Step::Part(front.len() + skipped as usize + position)
                })
            };
            let front = front.iter().enumerate().map(|(position, part)| (Step::Part(position), part));
            (
                Some(length),
                front.chain(back.iter().enumerate().map(|(position, part)| (step(position), part))).collect(),
            )
        }
    };
    parts.into_iter().fold(vec![Vec::from_iter(own)], |product, (step, part)| {
        let of_part = boxes(part, &[path, &[step]].concat());
        let pairs = product.iter().flat_map(|left| of_part.iter().map(move |right| [&left[..], right].concat()));
        pairs.take(MOST_BOXES).collect()
    })
}

impl Checker<'_> {
    pub(super) fn require_coverage(&mut self, ty: &Ty, patterns: Vec<Coverage>, span: Span) -> Result<()> {
        let is_empty =
            matches!(self.inference.shallow(ty).kind, Kind::Adt(id) if self.front.items[id].variants.is_empty());
        if is_empty || self.covers(patterns.into_iter().flat_map(|coverage| coverage.0).collect(), &mut { STEPS }) {
            return Ok(());
        }
        let message = format!("not every value of `{}` is matched", self.show(ty));
        Err(Diagnostic::new(Code::Pattern, span, message)
            .help("add a `_ => …` arm, or use `if let` or `let … else`")
            .into())
    }

    fn covers(&self, boxes: Boxes, steps: &mut usize) -> bool {
        if boxes.iter().any(Vec::is_empty) {
            return true;
        }
        *steps = steps.saturating_sub(boxes.len());
        let Some(Constraint { path, ty, .. }) = boxes.first().map(|first| &first[0]).filter(|_| *steps > 0) else {
            return false;
        };
        let ty = self.inference.resolve(ty);
        let (least, greatest) = match ty.kind {
            Kind::Adt(id) => (0, self.front.items[id].variants.len() as i128 - 1),
            Kind::Array if let Some(length) = ty.length() => (length.into(), length.into()),
            // Rust does not take these to end anywhere.
            Kind::Slice | Kind::Scalar(Scalar::Usize) => (0, i128::MAX),
            Kind::Scalar(Scalar::Isize) => (i128::MIN, i128::MAX),
            Kind::Scalar(scalar) => scalar.bounds(),
            _ => return false,
        };
        let after_each = boxes.iter().flatten().filter(|own| own.path == *path).map(|own| own.to.saturating_add(1));
        let samples: BTreeSet<_> =
            after_each.chain([least]).filter(|value| (least..=greatest).contains(value)).collect();
        samples.into_iter().all(|sample| {
            let admits = |all: &&Vec<Constraint>| {
                all.iter().all(|own| own.path != *path || (own.from..=own.to).contains(&sample))
            };
            let remainder = |all: &Vec<Constraint>| all.iter().filter(|own| own.path != *path).cloned().collect();
            self.covers(boxes.iter().filter(admits).map(remainder).collect(), steps)
        })
    }
}

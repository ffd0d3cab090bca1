//! The parameters of a procedure that is being composed. Calls that differ only in their arguments share one procedure.

use crate::dim::Dim;
use squall::DType;
use squall::internal::scripts::{Passing, Primitive, ProcedureParam, Term};

/// What one call passes for a parameter.
#[derive(Clone, PartialEq)]
pub enum Passed {
    Array(usize),
    Size(Dim),
}

#[derive(Default)]
pub struct Draft {
    pub params: Vec<ProcedureParam>,
    pub passed: Vec<Passed>,
}

impl Draft {
    fn parameter(&mut self, param: ProcedureParam, passed: Passed) -> Term {
        let known = self.params.iter().zip(&self.passed).position(|known| known == (&param, &passed));
        Term::Parameter(known.unwrap_or_else(|| {
            self.params.push(param);
            self.passed.push(passed);
            self.params.len() - 1
        }))
    }

    pub fn array(&mut self, array: usize, dtype: DType, is_written: bool) -> Term {
        let passing = if is_written { Passing::MutSlice } else { Passing::Slice };
        self.parameter(ProcedureParam { passing, primitive: dtype.primitive() }, Passed::Array(array))
    }

    /// As a `usize`.
    pub fn size(&mut self, size: &Dim) -> Term {
        self.scalar(size, Primitive::INDEX)
    }

    pub fn sizes(&mut self, sizes: &[Dim]) -> Term {
        Term::Array(sizes.iter().map(|size| self.size(size)).collect())
    }

    /// As an `i64`.
    pub fn integer(&mut self, integer: &Dim) -> Term {
        self.scalar(integer, DType::I64.primitive())
    }

    /// A constant is compiled in, and anything else is passed.
    fn scalar(&mut self, dim: &Dim, primitive: Primitive) -> Term {
        match dim.constant() {
            Some(number) => Term::Number(primitive, number as u64),
            None => self.parameter(ProcedureParam { passing: Passing::Value, primitive }, Passed::Size(dim.clone())),
        }
    }
}

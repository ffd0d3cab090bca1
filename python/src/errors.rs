//! The engine's errors as the exceptions of `squall.errors`.

use pyo3::prelude::*;
use squall::{Diagnostic, Error};

/// Squall's error, or one that Python has raised meanwhile.
pub struct Failure(PyErr);

pub type Outcome<T> = Result<T, Failure>;

pub fn diagnostics(py: Python, all: &[Diagnostic]) -> PyResult<Vec<Py<PyAny>>> {
    let class = py.import("squall.errors")?.getattr("Diagnostic")?;
    let convert = |diagnostic: &Diagnostic| {
        let (line, column) = diagnostic.start();
        class
            .call1((
                diagnostic.code(),
                diagnostic.message(),
                diagnostic.help(),
                diagnostic.file(),
                line,
                column,
                diagnostic.to_string(),
            ))
            .map(Bound::unbind)
    };
    all.iter().map(convert).collect()
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let class = match error {
            Error::Compile(_) => "CompileError",
            Error::Fault(_) => "Fault",
            Error::Entry(_) | Error::Input(_) => "InputError",
            Error::Device(_) => "DeviceError",
            _ => "Error",
        };
        let build = |py: Python| {
            let arguments = (error.to_string(), diagnostics(py, error.diagnostics())?);
            py.import("squall.errors")?.getattr(class)?.call1(arguments).map(PyErr::from_value)
        };
        Self(Python::attach(build).unwrap_or_else(|failure| failure))
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

pub fn refuse(message: impl ToString) -> Failure {
    Error::Input(message.to_string()).into()
}

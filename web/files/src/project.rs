//! A Cargo project that runs a job. It holds Squall's own source, so it builds with the version that the page ran.

use include_dir::{Dir, include_dir};
use squall::Tensor;
use squall_runner::job::Job;
use squall_runner::sources::ROOT;
use squall_shaders::Sample;
use std::io::{Cursor, Write};
use std::path::{Component, Path};
use zip::write::{SimpleFileOptions, ZipWriter};

static ENGINE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../engine");
static SAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../shaders/data/egfr");
const FIXED: [(&str, &str); 7] = [
    ("Cargo.toml", include_str!("../template/Cargo.toml.in")),
    ("Cargo.lock", include_str!("../../../Cargo.lock")),
    ("README.md", include_str!("../template/README.md")),
    ("data/README.md", include_str!("../../../shaders/data/README.md")),
    ("squall/Cargo.toml", include_str!("../../../Cargo.toml")),
    ("squall/LICENSE-MIT", include_str!("../../../LICENSE-MIT")),
    ("squall/LICENSE-APACHE", include_str!("../../../LICENSE-APACHE")),
];

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error(transparent)]
    Kernel(#[from] squall::Error),
    #[error(transparent)]
    Zip(#[from] zip::result::ZipError),
    #[error(transparent)]
    Write(#[from] std::io::Error),
    #[error("the file {0} would lie outside the project; remove it")]
    Path(String),
}

struct Archive(ZipWriter<Cursor<Vec<u8>>>);

impl Archive {
    fn add(&mut self, path: &str, contents: &[u8]) -> Result<(), ProjectError> {
        self.0.start_file(format!("kernel/{path}"), SimpleFileOptions::default())?;
        Ok(self.0.write_all(contents)?)
    }

    fn add_folder(&mut self, under: &str, folder: &Dir) -> Result<(), ProjectError> {
        folder.files().try_for_each(|file| self.add(&format!("{under}/{}", file.path().display()), file.contents()))?;
        folder.dirs().try_for_each(|inner| self.add_folder(under, inner))
    }
}

fn sample(path: &Path) -> Result<Tensor, squall::Error> {
    let sample = &squall_shaders::SAMPLES[Sample::position(path)?];
    let file = Path::new(sample.name).file_name().and_then(|name| SAMPLES.get_file(name));
    sample.decode(file.map(|file| file.contents()).unwrap_or_default())
}

/// Arguments that a run would refuse are refused here too.
pub fn zip(job: &Job) -> Result<Vec<u8>, ProjectError> {
    let kernel = job.kernel()?;
    job.inputs(&kernel).files(sample).resolve(&kernel)?;
    let mut archive = Archive(ZipWriter::new(Cursor::default()));
    let mut inputs = String::new();
    for name in kernel.parameters().map(|parameter| parameter.name()) {
        if let Some(array) = job.arrays.get(name) {
            let path = format!("inputs/{name}.npy");
            archive.add(&path, &squall::files::encode(&path, &[(name, &array.0)])?)?;
            inputs += &format!("    inputs.tensor({name:?}, load(Path::new({path:?}))?);\n");
        } else if let Some(text) = job.expressions.get(name) {
            inputs += &format!("    inputs.expression({name:?}, {text:?});\n");
        }
    }
    let module = |path: &str| format!("\n        .with_module({path:?}, include_str!({:?}))", format!("kernel/{path}"));
    let main = include_str!("../template/main.rs.in")
        .replace("@EXACT@", &job.exact.to_string())
        .replace("@MODULES@", &job.sources.paths().skip(1).map(module).collect::<String>())
        .replace("@ENTRY@", &format!("{:?}", kernel.name()))
        .replace("@INPUTS@\n", &inputs);
    archive.add("src/main.rs", main.as_bytes())?;
    archive.add("src/kernel.rs", job.sources.text(ROOT).as_bytes())?;
    for path in job.sources.paths().skip(1) {
        // A link may hold any path, and unpacking must not write outside the project.
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) || path.contains('\\') {
            return Err(ProjectError::Path(path.into()));
        }
        archive.add(&format!("src/kernel/{path}"), job.sources.text(path).as_bytes())?;
    }
    FIXED.iter().try_for_each(|(path, text)| archive.add(path, text.as_bytes()))?;
    archive.add_folder("squall/engine", &ENGINE)?;
    archive.add_folder("data/egfr", &SAMPLES)?;
    Ok(archive.0.finish()?.into_inner())
}

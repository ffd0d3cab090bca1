//! The engine's modules, and the crates around it, depend on each other in one direction.

use std::path::{Path, PathBuf};

/// The modules of `engine/src`. Each may use only those before it, so there is no circle.
const LAYERS: &[&str] = &[
    "error",
    "prelude",
    "tensor",
    "files",
    "glossary",
    "kernel",
    "emit",
    "notes",
    "inputs",
    "options",
    "monitor",
    "profile",
    "devices",
    "memory",
    "run",
    "graph",
    "plan",
    "bench",
    "tuning",
    "plain_call",
];

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] })
        .filter(|path| path.extension() == Some("rs".as_ref()))
        .collect()
}

/// Without the lines of comments, whose links may point anywhere.
fn code(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// What is wrong with the paths in a file, which is given from `engine/src` on.
fn violations(file: &Path, code: &str) -> Vec<String> {
    let module = file.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
    let Some(layer) = LAYERS.iter().position(|name| *name == module) else {
        return vec![format!("`{module}` is not among the layers")];
    };
    let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let paths = code.split("crate::").skip(1);
    // A name that the root re-exports is refused too, since it hides its module.
    paths
        .map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default())
        .filter(|used| !LAYERS[..=layer].contains(used))
        .map(|used| format!("{} uses `crate::{used}`, which is no module beneath `{module}`", file.display()))
        .collect()
}

#[test]
fn each_module_of_the_engine_uses_only_those_beneath_it() {
    let root = repository().join("engine/src");
    let files = sources(&root).into_iter().filter(|path| *path != root.join("lib.rs"));
    let found: Vec<_> = files.flat_map(|path| violations(path.strip_prefix(&root).unwrap(), &code(&path))).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_is_found_however_its_path_is_written() {
    let count = |file: &str, code: &str| violations(Path::new(file), code).len();
    assert_eq!(count("memory/arena.rs", "use crate::devices::Device; use super::Store;"), 0);
    for code in ["use crate::run::Executor;", "use crate::Phase;", "use crate::{plan};", "super::super::plan::hold()"] {
        assert_eq!(count("memory/arena.rs", code), 1, "{code}");
    }
    assert_eq!(count("memory/mod.rs", "use super::run;"), 1);
    assert_eq!(count("unlisted.rs", ""), 1);
}

#[test]
fn the_command_line_python_and_the_page_use_only_the_engines_public_face() {
    for folder in ["cli/src", "python/src", "web/src", "web/files/src", "web/runner/src"] {
        for path in sources(&repository().join(folder)) {
            let code = code(&path);
            assert!(!code.contains("squall_compiler") && !code.contains("internal::"), "{}", path.display());
        }
    }
}

#[test]
fn the_compiler_depends_on_nothing_above_it() {
    let beneath = ["squall-operators", "squall-prelude"];
    for folder in ["engine/compiler", "engine/operators", "engine/prelude"] {
        let manifest = std::fs::read_to_string(repository().join(folder).join("Cargo.toml")).unwrap();
        for dependency in manifest.lines().filter(|line| line.starts_with("squall")) {
            assert!(beneath.iter().any(|name| dependency.starts_with(name)), "{folder}: {dependency}");
        }
    }
}

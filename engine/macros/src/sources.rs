//! Finds the source of which the file that a macro is called in is a part.

use squall_compiler::Source;
use std::path::{Path, PathBuf};

/// A source whose files are on the disk.
pub struct Found {
    pub source: Source,
    pub root: PathBuf,
    /// Where the macro's own file starts in the source's text.
    pub start: usize,
}

/// rustc does not tell a macro which options of `cfg` are set. These are the source with all unset, and with all set.
pub fn configurations(source: &Source) -> [Source; 2] {
    let options = source.mentioned_options();
    [false, true].map(|is_set| {
        let value = |option: &str| match option {
            "unix" => cfg!(unix),
            "windows" => cfg!(windows),
            _ => is_set && !option.starts_with("target_"),
        };
        source.clone().with_options(options.iter().map(|option| (option.clone(), value(option))))
    })
}

/// `name` is what rustc's messages call the file. A whole crate takes long to read, so it is the source only where the
/// file looks beyond itself and `is_enough` finds that the kernel needs what is there.
pub fn find(path: &Path, name: &str, is_enough: impl Fn(&Source) -> bool) -> Option<Found> {
    let path = std::path::absolute(path).ok()?;
    let alone = load(&path, name)?;
    let roots =
        if alone.text.contains("crate::") || alone.text.contains("super::") { crate_roots(&path) } else { Vec::new() };
    let in_crate = match roots.is_empty() || is_enough(&cut_off(&alone)) {
        true => None,
        false => roots.iter().find_map(|root| within(root, &path, name)),
    };
    in_crate.or(Some(Found { source: alone, root: path, start: 0 }))
}

/// With its paths from the crate's root leading nowhere, since the file is not that root. All else keeps its place.
fn cut_off(source: &Source) -> Source {
    let cut = |text: &str| text.replace("crate::", "outer::");
    let root = Source::new(&source.name, &cut(&source.text[source.file_at(0).bytes]));
    source.modules().fold(root, |source, (path, text)| source.with_module(path, &cut(text)))
}

fn crate_roots(path: &Path) -> Vec<PathBuf> {
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default();
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&package));
    let roots = folders.flat_map(|folder| ["lib.rs", "main.rs"].map(|file| folder.join(file)));
    let roots: Vec<_> = roots.filter(|root| root.is_file()).collect();
    if roots.iter().any(|root| root == path) { Vec::new() } else { roots }
}

fn within(root: &Path, path: &Path, name: &str) -> Option<Found> {
    let relative = path.strip_prefix(root.parent()?).ok()?;
    let root_name = Path::new(name).ancestors().nth(relative.components().count())?.join(root.file_name()?);
    let source = load(root, &root_name.to_string_lossy())?;
    let (module, _) = source.modules().find(|(module, _)| Path::new(module) == relative)?;
    let start = source.module(module)?.start;
    Some(Found { source, root: root.into(), start })
}

fn load(root: &Path, name: &str) -> Option<Source> {
    let read = |module: &str| {
        // Where both exist, the file is a module, and rustc takes the one in its own folder.
        let is_hidden = root.with_extension("").join(module).is_file();
        Ok::<_, ()>(std::fs::read_to_string(root.with_file_name(module)).ok().filter(|_| !is_hidden))
    };
    let source = Source::new(name, &std::fs::read_to_string(root).ok()?).with_modules(read).ok()?;
    if !source.text.contains("cfg") {
        return Some(source);
    }
    let [_, all_set] = configurations(&source);
    Some(all_set.with_modules(read).ok()?.with_options([]))
}

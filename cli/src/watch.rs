//! `--watch`: runs the command again whenever one of its files changes.

use crate::{Error, note};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// Asking is cheap, and works where notifications do not: on network folders, and with editors that replace a file.
const INTERVAL: Duration = Duration::from_millis(150);

/// Each run is a process of its own, so that a change also ends a kernel that would never have ended.
pub fn watch(file: &Path, data: &[&Path]) -> Result<(), Error> {
    let failed = |error| Error::Failed(format!("cannot run the command: {error}"));
    let mut command = Command::new(std::env::current_exe().map_err(failed)?);
    command.args(std::env::args_os().skip(1).filter(|arg| arg != "--watch"));
    loop {
        let mut paths: Vec<_> = data.iter().chain([&file]).map(|path| path.to_path_buf()).collect();
        if let Ok(loaded) = squall::KernelFile::load(file) {
            paths.extend(loaded.modules().map(|(module, _)| file.with_file_name(module)));
        }
        let stamp = |path: &PathBuf| path.metadata().ok().map(|about| (about.modified().ok(), about.len()));
        let stamps = || paths.iter().map(stamp).collect::<Vec<_>>();
        let seen = stamps();
        let mut child = command.spawn().map_err(failed)?;
        let mut is_running = true;
        while stamps() == seen {
            if is_running && child.try_wait().map_err(failed)?.is_some() {
                is_running = false;
                note("Waiting for a change; Ctrl-C ends this.");
            }
            std::thread::sleep(INTERVAL);
        }
        child.kill().and_then(|()| child.wait()).map_err(failed)?;
        // The editor may still be writing.
        std::thread::sleep(INTERVAL);
    }
}

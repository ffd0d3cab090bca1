//! The command line, as a user runs it.

use serde_json::Value;
use squall::Tensor;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shaders/gallery");

/// The exit status, the output and the errors of a command run in `folder`. `@` stands for the gallery.
fn squall(folder: &Path, line: &str) -> (i32, String, String) {
    let args = line.split(' ').map(|arg| arg.replace('@', GALLERY));
    let done = Command::new(env!("CARGO_BIN_EXE_squall"))
        .current_dir(folder)
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
        .args(args)
        .output()
        .unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

fn json(folder: &Path, line: &str) -> Value {
    serde_json::from_str(&squall(folder, line).1).unwrap()
}

fn load(path: impl AsRef<Path>) -> Tensor {
    Tensor::from_npy(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn the_molecules_are_saved_with_rdkits_energies() {
    let (folder, expected) = (tempfile::tempdir().unwrap(), load(format!("{GALLERY}/../data/egfr/expected.npy")));
    for device in ["reference", "cpu", "webgpu"] {
        let line = format!(
            "run @/bond_stretch.rs --device {device} --arg positions=@/../data/egfr/positions.npy --out energies=e.npy"
        );
        assert_eq!(squall(folder.path(), &line).0, 0);
        let found = load(folder.path().join("e.npy"));
        assert!(found.len() == 365 && expected.values().zip(found.values()).all(|(a, b)| (a / b - 1.0).abs() < 1e-10));
    }
}

#[test]
fn repeats_feed_each_other_and_results_keep_their_shape() {
    let folder = tempfile::tempdir().unwrap();
    let report = json(folder.path(), "run @/saxpy.rs --device cpu --arg x=[1,2] --arg y=[[0],[1]] --repeat 3 --json");
    assert_eq!(report["outputs"]["y"]["first"], serde_json::json!([6.0, 13.0]));
    assert_eq!(report["outputs"]["y"]["shape"], serde_json::json!([2, 1]));
    squall(folder.path(), "run @/dot.rs --device cpu --arg x=arange(4) --arg y=full(2,4) --out return=r.npy");
    assert_eq!(load(folder.path().join("r.npy")).to_string(), "f32 = 12.0");
}

#[test]
fn bench_keeps_the_times_apart_and_shows_a_disagreement() {
    let folder = tempfile::tempdir().unwrap();
    let line = "bench @/black_scholes.rs --device reference,cpu --arg draws=uniform(99) --json";
    for result in json(folder.path(), line)["results"].as_array().unwrap() {
        assert!(result["compile_ms"].as_f64().unwrap() > 0.0 && result["agrees"] == true);
        for phase in ["upload_ms", "kernel_ms", "download_ms", "total_ms"] {
            assert!(["min", "median", "max"].map(|figure| result[phase][figure].as_f64().unwrap()).is_sorted());
        }
    }
    let strict = &json(folder.path(), &format!("{line} --rtol 0"))["results"][1];
    assert!(
        strict["agrees"] == false
            && strict["differences"][0].as_str().unwrap().contains("of 99 elements differ; the worst")
    );
}

#[test]
fn check_gives_editors_the_place() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bad.rs"), "\u{feff}#[kernel]\r\nfn f() -> u32 {\r\n    nothing\r\n}\r\n")
        .unwrap();
    let first = &json(folder.path(), "check bad.rs --json")["diagnostics"][0];
    assert_eq!((&first["code"], &first["line"], &first["column"]), (&"E002".into(), &3.into(), &5.into()));
}

#[test]
fn faults_exit_with_1_and_wrong_usage_with_2() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kept.npy"), "precious").unwrap();
    for (line, status, message) in [
        ("run @/saxpy.rs --device cpu --arg x=zeros(2) --arg y=zeros(3) --out y=kept.npy", 1, "saxpy.rs:12:21"),
        ("run @/saxpy.rs --arg x=kept.npy", 1, "cannot read kept.npy: not a readable .npy file"),
        ("run @/saxpy.rs --arg x=absent.npy", 1, "cannot read absent.npy"),
        ("run @/saxpy.rs --device webgpu:99", 1, "there is no adapter 99"),
        ("run @/saxpy.rs --out y=absent/y.npy", 1, "cannot write absent/y.npy"),
        ("run @/heat.rs --entry diffuse", 1, "no value for `from: &[f32]`, `to: &mut [f32]`"),
        ("check absent.rs", 1, "cannot read absent.rs"),
        ("run @/saxpy.rs --device abacus", 2, "the devices are"),
        ("run @/saxpy.rs --arg z=1", 2, "no parameter `z`"),
        ("run @/saxpy.rs --out x=x.npy", 2, "the results are: y"),
        ("emit @/heat.rs --entry cool --target ir", 2, "it has `diffuse`, `hottest`, `heat`"),
    ] {
        let (found, _, errors) = squall(folder.path(), line);
        assert!(found == status && errors.contains(message), "{line}: {found}\n{errors}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert_eq!(std::fs::read(folder.path().join("kept.npy")).unwrap(), b"precious");
}

#[test]
fn devices_are_listed_with_a_reason_for_each_that_is_missing() {
    let listed = json(Path::new("."), "devices --json");
    let devices = listed["devices"].as_array().unwrap();
    assert!(devices.iter().any(|device| device["name"] == "webgpu" && device["available"] == true));
    assert!(devices.iter().all(|device| device["available"] == true || device["reason"].is_string()));
}

#[test]
fn results_are_held_against_files_and_saved_in_any_format() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.csv"), "name;x;y\na;1,5;1\nb;2;0\n").unwrap();
    std::fs::write(folder.path().join("expected.txt"), "4\n4.001\n").unwrap();
    let line = "run @/saxpy.rs --device cpu --arg x=in.csv#x --arg y=in.csv#y --out y=y.npz --expect y=expected.txt";
    let (status, _, errors) = squall(folder.path(), line);
    assert!(
        status == 1 && errors.contains("1 of 2 elements differ; the worst, at index 1, is 4.0 against 4.001"),
        "{errors}"
    );
    assert_eq!(squall(folder.path(), &format!("{line} --atol 0.01")).0, 0);
    let again = json(folder.path(), "run @/saxpy.rs --device cpu --arg x=y.npz --arg y=y.npz --json");
    assert_eq!(again["outputs"]["y"]["first"], serde_json::json!([12.0, 12.0]));
}

#[test]
fn constants_seeds_limits_and_profiles_are_the_users_to_set() {
    let folder = tempfile::tempdir().unwrap();
    let sum = |options: &str| {
        json(folder.path(), &format!("run @/black_scholes.rs --device cpu --json --arg draws=uniform(9999){options}"))
    };
    let sums = ["", " --seed 0", " --seed 1", " --const STRIKE=60.0"]
        .map(|options| sum(options)["outputs"]["calls"]["sum"].clone());
    assert!(sums[0] == sums[1] && sums[0] != sums[2] && sums[3].as_f64() < sums[0].as_f64());
    let limited = sum(" --memory-limit 16KiB --profile --trace t.json");
    assert!(
        limited["outputs"]["calls"]["sum"] == sums[0] && limited["profile"]["tasks"][0]["launches"].as_u64() >= Some(5)
    );
    assert!(std::fs::read_to_string(folder.path().join("t.json")).unwrap().contains("black_scholes: Kernel"));
    let (status, _, errors) = squall(folder.path(), "run @/black_scholes.rs --const STRIK=1.0");
    assert!(status == 2 && errors.contains("did you mean `STRIKE`?"), "{errors}");
}

#[test]
fn a_sweep_times_each_size() {
    let report =
        json(Path::new("."), "bench @/dot.rs --device reference --sweep n=100..300 --arg x=uniform({n}) --json");
    assert_eq!(report["results"].as_array().unwrap().iter().map(|row| &row["size"]).collect::<Vec<_>>(), [100, 200]);
    assert!(squall(Path::new("."), "completions bash").1.contains("--sweep"));
}

/// Starts a run of `k.rs`, and gives its lines of output.
fn start(folder: &Path, source: &str, options: &[&str]) -> (Child, impl Iterator<Item = String> + use<>) {
    std::fs::write(folder.join("k.rs"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_squall"));
    command
        .current_dir(folder)
        .args(["run", "k.rs", "--device", "cpu"])
        .args(options)
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    (child, lines)
}

#[test]
fn watching_runs_again_after_a_change() {
    let folder = tempfile::tempdir().unwrap();
    let (mut child, mut lines) = start(folder.path(), "#[kernel] fn f() -> u32 { 1 }", &["--watch"]);
    let first = lines.next();
    std::fs::write(folder.path().join("k.rs"), "#[kernel] fn f() -> u32 { 22 }").unwrap();
    let second = lines.next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!([first.unwrap(), second.unwrap()], ["return: u32 = 1", "return: u32 = 22"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_an_endless_kernel_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let source =
        r#"#[kernel] fn f(#[input([0])] x: &mut [u32]) { println!("started"); x[0] += 1; while x[0] == 2 {} }"#;
    let (mut child, mut lines) = start(folder.path(), source, &["--repeat", "2", "--out", "x=x.npy"]);
    assert_eq!(lines.next().unwrap(), "started");
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!((child.wait().unwrap().code(), folder.path().read_dir().unwrap().count()), (Some(130), 1));
}

#[test]
fn a_damaged_entry_of_the_code_cache_is_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_squall"));
        let command =
            command.env("SQUALL_CACHE", folder.path()).args(["run", &format!("{GALLERY}/dot.rs"), "--device", "cpu"]);
        let done = command.args(["--arg", "x=arange(4)", "--arg", "y=arange(4)"]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&done.stdout), "return: f32 = 14.0\n");
        let entries =
            std::fs::read_dir(folder.path().join("code")).into_iter().flatten().map(|entry| entry.unwrap().path());
        entries.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect::<std::collections::BTreeMap<_, _>>()
    };
    let (whole, devices) = (run(), squall(folder.path(), "devices").1);
    assert_eq!(!whole.is_empty(), devices.contains("vectors through libLLVM"), "only LLVM's code is worth keeping");
    for damage in [|bytes: &mut Vec<u8>| bytes.truncate(9), |bytes: &mut Vec<u8>| bytes[90] ^= 1] {
        for (path, mut bytes) in whole.clone() {
            damage(&mut bytes);
            std::fs::write(path, bytes).unwrap();
        }
        assert_eq!(run(), whole);
    }
}

/// Runs the `sh` blocks of a page. A comment is a part of what the command before it prints, or its status if not 0.
fn follow(folder: &Path, page: &str) {
    let script: String = page.split("```").filter_map(|block| block.strip_prefix("sh")).collect();
    for step in script.split("\nsquall ").skip(1) {
        let mut lines = step.lines();
        let command = lines.next().unwrap().replace('\'', "");
        let (status, output, errors) = squall(folder, &command);
        let printed = format!("{output}{errors}status {status}");
        assert!(status == 0 || step.contains("# status"), "{command}: {printed}");
        for expected in lines.filter_map(|line| line.strip_prefix("# ")) {
            assert!(printed.contains(expected), "{command}: `{expected}` is not in:\n{printed}");
        }
    }
}

#[test]
fn the_tutorial_prints_what_it_says() {
    let (folder, tutorial) = (tempfile::tempdir().unwrap(), include_str!("../../docs/tutorial.md"));
    let source = tutorial.split("```").find_map(|block| block.strip_prefix("rust")).unwrap();
    std::fs::write(folder.path().join("springs.rs"), source).unwrap();
    follow(folder.path(), tutorial);
}

#[test]
fn released_command_lines_and_kernels_run() {
    let (folder, kept) = (tempfile::tempdir().unwrap(), Path::new(GALLERY).join("../../tests/compatibility"));
    for kernel in kept.join("kernels").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(kernel.path(), folder.path().join(kernel.file_name())).unwrap();
    }
    follow(folder.path(), &std::fs::read_to_string(kept.join("commands.md")).unwrap());
}

#[test]
fn modules_are_read_from_their_files_and_an_archive_fills_a_struct_of_slices() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| std::fs::write(folder.path().join(path), text).unwrap();
    std::fs::create_dir(folder.path().join("terms")).unwrap();
    write(
        "energy.rs",
        "mod terms;\n#[kernel] fn energy(springs: terms::Springs, scale: f64) -> f64 { scale * springs.energy() }",
    );
    write(
        "terms.rs",
        "mod law;
        pub struct Springs<'s> { stiffness: &'s [f64], stretch: &'s [f64] }
        impl Springs<'_> { pub fn energy(&self) -> f64 { (0..self.stiffness.len()).map(|i| law::hooke(self.stiffness[i], self.stretch, i)).sum() } }",
    );
    write("terms/law.rs", "\u{feff}pub fn hooke(k: f64, x: &[f64], i: usize) -> f64 {\r\n    k * x[i].powi(2)\r\n}");
    let tensors = [[1.0, 2.0], [3.0, 4.0]].map(|numbers| Tensor::from_slice(&numbers).unwrap());
    let named = [("stiffness", &tensors[0]), ("stretch", &tensors[1]), ("other", &tensors[0])];
    squall::files::save(folder.path().join("all.npz"), &named).unwrap();

    let line = "run energy.rs --device cpu --arg all.npz --arg scale=0.5";
    assert!(squall(folder.path(), line).1.contains("return: f64 = 20.5"));
    let (status, _, errors) = squall(folder.path(), &format!("{line} --arg stretch=[1]"));
    assert!(status == 1 && errors.contains("terms/law.rs:2:9"), "{errors}");
    std::fs::remove_file(folder.path().join("terms/law.rs")).unwrap();
    let errors = squall(folder.path(), line).2;
    assert!(errors.contains("cannot read the file `terms/law.rs`") && errors.contains("terms.rs:1:5"), "{errors}");
}

#[test]
fn numbers_are_taken_as_people_type_them() {
    let report = json(
        Path::new("."),
        "run @/saxpy.rs --device cpu --arg a=.5 --arg x=[+1,-.5,1.e1] --arg y=[0,2*.5,1+1e+0] --json",
    );
    assert_eq!(report["outputs"]["y"]["first"], serde_json::json!([0.5, 0.75, 7.0]));
}

#[test]
fn a_closed_pipe_does_not_change_the_exit_status() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.rs"), "#[kernel] fn f() -> u32 { 1 }").unwrap();
    std::fs::write(folder.path().join("bad.rs"), "#[kernel] fn f() -> u32 { nothing }").unwrap();
    std::fs::write(folder.path().join("two.txt"), "2").unwrap();
    for (line, status) in [("run k.rs", 0), ("run k.rs --expect return=two.txt", 1), ("check bad.rs --json", 1)] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_squall"));
        command.current_dir(&folder).args(line.split(' ')).stdout(writer).stderr(Stdio::null());
        assert_eq!(command.status().unwrap().code(), Some(status), "{line}");
    }
}

#[test]
fn bench_fails_on_a_disagreement_unless_it_is_rounding() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#[kernel] fn f(#[input(uniform(999))] x: &[f32], #[input(zeros(999))] bits: &mut [u32]) {
        for i in parallel(0..x.len()) { bits[i] = (x[i] * x[i] + 0.1).to_bits(); } }";
    std::fs::write(folder.path().join("k.rs"), source).unwrap();
    let (status, table, _) = squall(folder.path(), "bench k.rs --device reference,cpu");
    // A processor that cannot fuse the product with the sum agrees at once.
    assert!(status == 0 && table.contains("disagrees") == table.contains("That is rounding"), "{table}");
    let (status, _, errors) =
        squall(folder.path(), "bench @/dot.rs --device reference,cpu --arg x=normal(9999) --rtol 0");
    assert!(status == 1 && errors.contains("cpu disagrees with reference"), "{errors}");
}

#[test]
fn a_summary_of_integers_keeps_every_digit() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.rs"), "#[squall::kernel] pub fn k(x: &mut [i64]) { x[1] += 1; }").unwrap();
    let report = json(folder.path(), "run k.rs --device cpu --json --arg x=[9007199254740993,1]");
    let figures = ["min", "max", "sum"].map(|figure| report["outputs"]["x"][figure].as_i64());
    assert_eq!(figures, [2, 9_007_199_254_740_993, 9_007_199_254_740_995].map(Some));
}

#[test]
fn gradients_are_saved_in_the_shapes_of_their_parameters() {
    let folder = tempfile::tempdir().unwrap();
    let text =
        "#[kernel] fn f(#[input([[1, 2], [3, 4]])] x: &[f64], #[input(3)] k: f32) -> f64 { k as f64 * x[1] * x[2] }";
    std::fs::write(folder.path().join("f.rs"), text).unwrap();
    let (status, summary, _) = squall(folder.path(), "run f.rs --device cpu --gradient x=x.npy --gradient k");
    assert_eq!((status, &*summary), (0, "d_k: f32 = 6.0\nreturn: f64 = 18.0\n"));
    let saved = load(folder.path().join("x.npy"));
    assert_eq!((&saved.shape()[..], saved.to_vec::<f64>().unwrap()), (&[2, 2][..], vec![0.0, 9.0, 6.0, 0.0]));
    assert_eq!(squall(folder.path(), "bench f.rs --device cpu --gradient x").0, 0);
    assert!(squall(folder.path(), "run f.rs --gradient y").2.contains("no parameter `y`"));
}

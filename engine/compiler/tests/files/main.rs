//! File tests: `passes/NAME.test` holds the cases of the pass or pipeline of that name, and `analyses/NAME.test` those
//! of an analysis. With `UPDATE_EXPECT=1`, each file is rewritten with what its cases now give.
//!
//! ```text
//! == What the case shows
//! after: widen, promote      passes to run first (optional)
//! arguments: extent 8, n 100 one for each name of a parameter, with `_` for those that have none (optional)
//! widened fn example {       the input: IR, or a Rust file whose last launch is taken
//!     …
//! -- gives
//! …
//! ```

mod reports;

use libtest_mimic::{Arguments, Failed, Trial};
use squall_compiler::ir::Function;
use squall_compiler::passes::Pass;
use squall_compiler::{Checked, Source, catalogue};
use std::path::{Path, PathBuf};

const TITLE: &str = "== ";
const OUTPUT: &str = "-- gives\n";

fn main() {
    let mut files = Vec::new();
    let mut trials = Vec::new();
    let mut add = |name: String, run: Box<dyn Fn(Case) -> String + Send>| {
        let file = tests_folder().join(&name).with_extension("test");
        files.push(file.clone());
        trials.push(Trial::test(name, move || check_file(&file, &run)));
    };
    for pass in catalogue::passes() {
        add(format!("passes/{}", pass.name), Box::new(|case| rewritten(pass, case)));
    }
    for (name, report) in reports::ALL {
        add(format!("analyses/{name}"), Box::new(move |case| report(&case.function, &case.arguments)));
    }
    trials.push(Trial::test("every_file_is_run", move || check_no_stray_files(&files)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

fn check_no_stray_files(known: &[PathBuf]) -> Result<(), Failed> {
    for folder in ["passes", "analyses"] {
        for entry in tests_folder().join(folder).read_dir()? {
            let file = entry?.path();
            assert!(known.contains(&file), "nothing is named as {} is", file.display());
        }
    }
    Ok(())
}

fn check_file(file: &Path, run: &dyn Fn(Case) -> String) -> Result<(), Failed> {
    let text = std::fs::read_to_string(file).map_err(|error| format!("{} needs cases: {error}", file.display()))?;
    let cases = text.strip_prefix(TITLE).ok_or("a file starts with the title of a case")?;
    let with_output = |case: &str| {
        let input = case.split_once(OUTPUT).map_or(case, |(input, _)| input).trim_end();
        format!("{TITLE}{input}\n{OUTPUT}{}", run(Case::read(input)))
    };
    let cases: Vec<_> = cases.split(&format!("\n{TITLE}")).map(with_output).collect();
    expect_test::expect_file![file].assert_eq(&cases.join("\n"));
    Ok(())
}

struct Case {
    function: Function,
    arguments: Vec<u64>,
}

impl Case {
    fn read(text: &str) -> Self {
        let mut lines = text.lines().skip(1).peekable();
        let mut list = |name: &str| match lines.next_if(|line| line.starts_with(name)) {
            Some(line) => line[name.len()..].split(',').map(str::trim).collect(),
            None => Vec::new(),
        };
        let earlier_passes = list("after:");
        let named: Vec<_> =
            list("arguments:").iter().map(|pair| pair.split_once(' ').expect("a name and a number")).collect();
        let input = lines.collect::<Vec<_>>().join("\n");
        let mut function = match input.contains("#[kernel]") {
            true => last_launch(&input),
            false => input.parse().unwrap_or_else(|error| panic!("{error}")),
        };
        for name in earlier_passes {
            catalogue::passes().find(|pass| pass.name == name).expect("a pass of that name").run(&mut function);
        }
        let argument = |param| {
            let name = function.name_of(param).map_or("_", |name| name);
            let (_, number) =
                named.iter().find(|(given, _)| *given == name).unwrap_or_else(|| panic!("`{name}` has no argument"));
            number.parse().unwrap()
        };
        let params = function.body.params.iter().copied().filter(|_| !named.is_empty());
        let arguments = params.map(argument).collect();
        Self { function, arguments }
    }
}

fn last_launch(rust: &str) -> Function {
    let source = Source::new("case.rs", rust);
    let mut checked = Checked::new(&source);
    let (_, program) =
        checked.programs.pop().flatten().unwrap_or_else(|| panic!("{}", checked.diagnostics[0].render(&source)));
    program.kernels.last().expect("a launch").function.clone()
}

fn rewritten(pass: &Pass, Case { mut function, .. }: Case) -> String {
    function.well_formed().unwrap_or_else(|problem| panic!("the input is malformed: {problem}\n{function}"));
    pass.run(&mut function);
    function.well_formed().unwrap_or_else(|problem| panic!("the output is malformed: {problem}\n{function}"));
    let text = function.to_string();
    assert_eq!(text.parse::<Function>().unwrap().to_string(), text, "the output does not read back");
    text
}

//! Errors: every example of the index, and what they say.

use squall::{Diagnostic, KernelFile};
use std::process::Command;

fn check(source: &str) -> Vec<Diagnostic> {
    KernelFile::new("test.rs", source).check()
}

#[test]
fn every_example_of_the_index_gives_its_code_a_place_and_help() {
    let sections: Vec<_> = include_str!("../../../docs/errors.md").split("\n## ").skip(1).collect();
    assert_eq!(sections.len(), 23);
    for section in sections {
        let examples: Vec<_> =
            section.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        assert!(!examples.is_empty(), "{section}");
        for example in examples {
            let diagnostics = check(example);
            let codes: Vec<_> = diagnostics.iter().filter_map(Diagnostic::code).collect();
            assert_eq!(codes, [&section[..4]], "{example}\n{diagnostics:?}");
            assert!(!diagnostics[0].bytes().is_empty() && diagnostics[0].help().is_some(), "{example}");
        }
    }
}

#[test]
fn one_run_reports_several_errors_and_none_that_only_follow_from_them() {
    let diagnostics = check(
        "fn helper(x: f32) -> f64 { x }
#[kernel]
fn f(lengths: &mut [f32]) {
    let first = lenghts[0];
    lengths[1] = first + 1.0;
    lengths[2] = helper(1.0).sqr();
}",
    );
    let found: Vec<_> = diagnostics.iter().map(|diagnostic| (diagnostic.start(), diagnostic.help().unwrap())).collect();
    assert_eq!(
        found,
        [
            ((1, 28), "convert it with `as f64`"),
            ((4, 17), "did you mean `lengths`?"),
            ((6, 30), "did you mean `sqrt`?")
        ]
    );
}

#[test]
fn what_the_entry_does_not_reach_is_not_compiled() {
    let source = "struct Log(Vec<String>); impl Log { fn len(&self) -> usize { self.0.len() } }
        fn main() { let _ = || String::new(); }
        #[kernel] fn f(x: &[f32]) -> usize { x.len() }";
    assert!(check(source).is_empty());
}

#[test]
fn a_long_expression_within_the_limits_compiles() {
    assert!(check(&format!("#[kernel] fn f(x: f32) -> f32 {{ {} x }}", "x + ".repeat(2000))).is_empty());
}

/// Builds a program with rustc against the `squall` that this test is linked with, and returns the errors.
fn build(source: &str) -> String {
    build_crate(&[("user.rs", &format!("use squall::prelude::*;\n{source}"))])
}

/// The first file is the root.
fn build_crate(files: &[(&str, &str)]) -> String {
    let (folder, deps) = (tempfile::tempdir().unwrap(), std::env::current_exe().unwrap().parent().unwrap().to_owned());
    let libraries = deps.read_dir().unwrap().map(Result::unwrap).filter(|file| {
        let name = file.file_name().into_string().unwrap();
        name.starts_with("libsquall-") && name.ends_with(".rlib")
    });
    let newest = libraries.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let mut rustc = Command::new("rustc");
    rustc
        .current_dir(folder.path())
        .env("CARGO_MANIFEST_DIR", folder.path())
        .args([files[0].0, "--edition=2024", "--emit=metadata", "-L"])
        .arg(deps);
    String::from_utf8(rustc.arg(format!("--extern=squall={}", newest.display())).output().unwrap().stderr).unwrap()
}

#[test]
fn building_a_crate_reports_squalls_errors_and_checks_a_tasks_types() {
    let errors = build(
        "#[kernel] fn last(x: &[f32]) -> f32 {\nlet mut v = 0.0;\nfor i in parallel(0..x.len()) { v = x[i]; }\nv }\nfn main() {}",
    );
    assert!(errors.contains("[E012]") && errors.contains("user.rs:4:33"), "{errors}");
    let errors = build(
        "#[kernel] fn first(x: &[f32]) -> f32 { x[0] }
        fn main() { let mut graph = squall::TaskGraph::new(); let x = graph.array(&[1_u32]); first::task(&mut graph, x).unwrap(); }",
    );
    assert!(errors.contains("expected `Slot<[f32]>`, found `Slot<[u32]>`"), "{errors}");
}

#[test]
fn a_kernel_reaches_the_rest_of_its_crate() {
    let errors = build_crate(&[
        ("main.rs", "mod kernels; mod terms; fn main() {}"),
        (
            "kernels.rs",
            "use squall::prelude::*; mod terms { pub fn depth(n: u32) -> u32 { n } }\n#[kernel] fn f(n: u32) -> u32 { crate::terms::depth(n) }",
        ),
        ("terms.rs", "pub fn depth(n: u32) -> u32 {\nif n == 0 { 0 } else { depth(n / 2) + 1 } }"),
    ]);
    assert!(errors.contains("[E009]") && errors.contains("terms.rs:2:24"), "{errors}");
}

#[test]
fn what_could_only_be_given_another_meaning_than_rusts_is_refused() {
    for (items, body, message) in [
        ("#[cfg(unix)] const N: i32 = 1;", "x[0] = N;", "depends on the host"),
        ("use glam::Vec3;", "x[0] = Vec3::new(1.0, 2.0, 3.0).x as i32;", "cannot find `glam`"),
        ("use glam::*;", "x[0] = Vec3::new(1.0, 2.0, 3.0).x as i32;", "cannot find `glam`"),
        ("use crate::cells::WALL;", "x[0] = match x[1] { WALL => 1, _ => 2 };", "cannot find `crate::cells`"),
        ("mod m {} use m as d;", "use d::c as d; x[0] = d::N;", "cannot find `d::c`"),
        ("enum E { A, B }", "x[0] = match E::B { A => 1, _ => 2 };", "`A` is a new variable"),
        ("use super::*;", "x[0] = match x[1] { WALL => 1, _ => 2 };", "cannot find `super`"),
        ("struct A; impl Drop for A { fn drop(&mut self) {} }", "let a = A;", "`Drop`"),
        ("#[memoize] fn g() -> i32 { 1 }", "x[0] = g();", "the attribute `memoize`"),
        ("#[repr(C, packed)] struct A(u8, i32);", "x[0] = A(1, 2).1;", "`#[repr(packed)]`"),
        ("struct A(u8, i32, u8);", "x[0] = size_of::<A>() as i32;", "free to choose the layout"),
        ("trait T { fn concat(&self) -> i32 { 1 } } impl T for [i32] {}", "x[0] = x.concat();", "`concat`"),
        ("", "x[0] = x.iter().size_hint().0 as i32;", "`size_hint`"),
        ("", "for i in parallel((0..4).filter(|i| *i > 1)) { x[i] = 1; }", "by position"),
        ("macro_rules! m { () => { m!() } }", "x[0] = m!();", "deeper than the limit"),
        ("macro_rules! m { ($($t:tt)*) => { m!($($t)*; $($t)*) } }", "x[0] = m!(1);", "the limit"),
        ("trait T { fn t(&self) {} } impl<A> T for A where (A,): T {}", "x.t();", "without end"),
        ("#[derive(Clone, Copy)] struct A(i32);", r#"println!("{:?}", A(x[0]));"#, "cannot print `A`"),
    ] {
        let found = check(&format!("{items}\n#[kernel] fn f(x: &mut [i32]) {{ {body} }}"));
        assert!(found.iter().any(|diagnostic| diagnostic.message().contains(message)), "{body}\n{found:?}");
    }
}

#[test]
fn a_number_that_is_no_variant_is_refused_as_an_enum() {
    let source = "#[derive(Clone, Copy)] enum E { A = -1, B = 5 } #[kernel] fn f(e: &[E]) -> i32 { e[0] as i32 }";
    let (kernel, device) =
        (KernelFile::new("test.rs", source).default_entry().unwrap(), squall::Device::open("reference").unwrap());
    let run = |list| {
        pollster::block_on(crate::support::harness::run(&kernel, squall::Inputs::new().expression("e", list), &device))
    };
    assert_eq!(run("[-1, 5]").unwrap().0.last().unwrap().to_vec::<i32>().unwrap(), [-1]);
    assert!(run("[5, 3]").unwrap_err().to_string().contains("element 1 holds a number that is no variant"));
}

#[test]
fn an_update_that_one_iteration_owns_is_no_race() {
    for body in [
        "if i == 0 { x[1] += 1; }",
        "x[i] += 1;",
        "let mut at = 0; if i > 0 { at = i; } x[at] += 1;",
        "let mut at = 0; while at < i { at += 1; } x[at] += 1;",
        "for j in 0..n { x[i * n + j] += 1; }",
        "for j in i * n..i * n + n { x[j] += 1; }",
    ] {
        let found =
            check(&format!("#[kernel] fn f(x: &mut [i32], n: usize) {{ for i in parallel(0..n) {{ {body} }} }}"));
        assert!(found.is_empty(), "{body}\n{found:?}");
    }
}

#[test]
fn a_race_that_any_long_input_has_is_warned_of() {
    for (body, warnings) in [
        ("x[i] = 0.5 * (x[i - 1] + x[i + 1]);", 1),
        ("x[0] = y[i];", 1),
        ("x[0] = x[0] * 0.5 + y[i];", 1),
        ("v[i].x = v[i + 2].x;", 1),
        ("for j in 0..n { x[i + n * j] = x[i + n * j + 1]; }", 1),
        ("v[i].x = v[i + 2].y;", 0),
        ("x[2 * i] = x[2 * i + 1];", 0),
        ("x[0] = 1.0;", 0),
        ("if i == 3 { x[0] = y[i]; }", 0),
        ("x[0] += y[i];", 0),
        ("let [a, b] = at[i]; v[a] += Vec3::splat(y[i]); v[b] -= Vec3::splat(y[i]);", 0),
        ("x[at[i][0]] = y[i];", 0),
    ] {
        let found = check(&format!(
            "use squall::prelude::*;
             #[kernel] fn f(n: usize, at: &[[usize; 2]], y: &[f32], x: &mut [f32], v: &mut [Vec3]) {{
                 for i in parallel(1..at.len()) {{ {body} }}
             }}"
        ));
        assert_eq!(found.iter().map(|own| own.code().unwrap()).collect::<Vec<_>>(), vec!["W002"; warnings], "{body}");
    }
}

#[test]
fn help_for_a_slip_does_not_lead_to_another_meaning() {
    for (value, help) in
        [("x**2", "powi"), ("x.powi(0.5)", "powf"), ("x.erfc()", "`erfc(x)`"), ("2 * x", "decimal point")]
    {
        let found = check(&format!("use squall::prelude::*; #[kernel] fn f(x: f64) -> f64 {{ {value} }}"));
        assert!(found[0].help().unwrap().contains(help), "{}", found[0]);
    }
    let kernel = KernelFile::new("f.rs", "#[kernel] fn f(x: f64) {}").default_entry().unwrap();
    let given = |text| squall::Inputs::new().expression("x", text).resolve(&kernel).map(|own| own[0].to_string());
    assert!(given("2.0 * -(1 / 2)").unwrap_err().to_string().contains("write `1 / 2.0`"));
    assert_eq!(
        ["1 / 2.0", "4 / 2", "(5 / 2) as f64"].map(|text| given(text).unwrap()),
        ["f64 = 0.5", "f64 = 2.0", "f64 = 2.0"]
    );
}

#[test]
fn a_fix_is_offered_only_where_it_keeps_the_value() {
    for (params, fix) in [("x: u32", Some("x as u64")), ("x: &u64", Some("*")), ("x: f32", None), ("x: i32", None)] {
        let found = check(&format!("#[kernel] fn f({params}) -> u64 {{ x }}"));
        assert_eq!(found[0].fix().map(|fix| fix.replacement).as_deref(), fix, "{params}");
    }
}

#[test]
fn the_fixes_of_unlike_operands_convert_the_one_that_keeps_its_value() {
    let mended = [
        ("y[i] = i * x[i];", "y[i] = i as f32 * x[i];"),
        ("y[i] = x[i] * i;", "y[i] = x[i] * i as f32;"),
        ("y[i] = (i + 1) / x[i];", "y[i] = (i + 1) as f32 / x[i];"),
        ("y[i] = i + 1 - x[i];", "y[i] = (i + 1) as f32 - x[i];"),
        ("y[i] = i * 0.5;", "y[i] = (i as f64 * 0.5) as f32;"),
        ("y[i] = i / y.len() * x[i];", "y[i] = i / y.len() * x[i];"),
        ("y[i] = (i - 3) * 2 * x[i];", "y[i] = (i - 3) * 2 * x[i];"),
        ("y[i] = small * 200;", "y[i] = small * 200;"),
        ("struct P { i: f32 } y[i] = P { i }.i;", "struct P { i: f32 } y[i] = P { i }.i;"),
        ("y[i] = x[i] * wide;", "y[i] = (x[i] as f64 * wide) as f32;"),
        ("y[i] = (small * i) as f32;", "y[i] = (small as usize * i) as f32;"),
        ("if i < x[i] { y[i] = 1.0; }", "if (i as f32) < x[i] { y[i] = 1.0; }"),
        ("if x[i] < i { y[i] = 1.0; }", "if x[i] < i as f32 { y[i] = 1.0; }"),
        ("if i + 1 < x[i] { y[i] = 1.0; }", "if ((i + 1) as f32) < x[i] { y[i] = 1.0; }"),
        ("last = i;", "last = i;"),
    ];
    let kernel = |body: &str| {
        format!(
            "use squall::prelude::*; #[kernel] fn f(wide: f64, small: u32, x: &[f32], y: &mut [f32]) -> usize {{
                let mut last = 0; for i in parallel(0..y.len()) {{ {body} }} last }}"
        )
    };
    for (body, expected) in mended {
        let mut source = kernel(body);
        while let Some(fix) = check(&source).iter().find_map(|diagnostic| diagnostic.fix()) {
            source.replace_range(fix.bytes, &fix.replacement);
        }
        assert_eq!(source, kernel(expected));
    }
}

#[test]
fn host_code_that_no_kernel_reaches_is_left_alone() {
    let found = check(
        "use rayon::prelude::*; use serde::Serialize; use std::io::prelude::*; use squall::prelude::*;
        thread_local!(static CALLS: u32 = 0);
        #[derive(Clone, Copy, Serialize)] struct Atom { charge: f32 }
        impl std::fmt::Display for Atom { fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { write!(f, \"\") } }
        impl<T: Serialize> From<Vec<T>> for Atom { fn from(_: Vec<T>) -> Self { todo!() } }
        #[cfg(windows)] fn main() { let names: Vec<String> = Vec::new(); }
        #[kernel] fn f(atoms: &[Atom]) -> f32 { match atoms.first() { Some(first) => first.charge, None => 0.0 } }",
    );
    assert!(found.is_empty(), "{found:?}");
}

use squall_runner::analysis::{Analyser, Language, Question};
use squall_runner::sources::{ROOT, Sources};

#[test]
fn code_leads_to_the_lines_of_the_open_file() {
    let mut sources = Sources::new(
        "mod terms;\n#[kernel] fn f(x: &mut [f32]) {\n for i in parallel(0..x.len()) { x[i] = terms::triple(i as f32); } }",
    );
    sources.set("terms.rs", "pub fn triple(x: f32) -> f32 {\r\n 3.0 * x }");
    for (open_file, product, store) in [(ROOT, None, Some(3)), ("terms.rs", Some(2), None)] {
        let open_file = open_file.into();
        let question =
            Question { sources: sources.clone(), entry: None, language: Language::Ir, open_file, earlier: None };
        let code = Analyser::default().answer(&question).compiled.unwrap().code.unwrap();
        let line_of = |word| code.source_lines[code.text.lines().position(|line| line.contains(word)).unwrap()];
        assert_eq!([line_of("mul"), line_of("store")], [product, store]);
    }
}

use squall::{DType, Tensor};
use squall_runner::arguments::{Obstacle, Parameter, job};
use squall_runner::document::{Attachment, Document, Value, Work};
use squall_runner::job::Job;
use squall_runner::wire::Array;

fn work(parameters: &str) -> Work {
    Document::new("", &format!("#[kernel] fn f({parameters}) {{}}")).work
}

/// With a file of this shape for `x`.
fn job_with(mut work: Work, shape: &[usize]) -> Result<Job, Obstacle> {
    let file = Attachment { id: "1".into(), name: "x.npy".into(), part: String::new(), is_weights: false };
    work.argument("x").file = Some(file);
    let parameters = Parameter::all(&work.sources.file().default_entry().unwrap());
    job(&work, &parameters, &|_| Ok(Array(Tensor::zeros(DType::F32, shape).unwrap())))
}

#[test]
fn dimensions_follow_a_file() {
    let cases: [(&str, &[usize], Option<&str>); 6] = [
        ("#[input(uniform(m, n))] x: &[f32]", &[3, 5], Some("3 5")),
        ("#[input(uniform(n))] x: &[f32]", &[3, 5], Some("15")),
        ("#[input(uniform(n))] x: &[[f32; 5]]", &[3, 5], Some("3")),
        ("#[input(uniform(m, n))] x: &[[f32; 3]]", &[4, 5, 3], Some("4 5")),
        ("#[input(uniform(n, n))] x: &[f32]", &[3, 5], None),
        ("#[input(uniform(m, n))] x: &[f32]", &[4, 5, 3], None),
    ];
    for (array, shape, expected) in cases {
        let job = job_with(work(&format!("#[input(9)] m: usize, #[input(9)] n: usize, {array}")), shape);
        let found = job.ok().map(|job| job.expressions.into_values().collect::<Vec<_>>().join(" "));
        assert_eq!(found.as_deref(), expected, "{array}");
    }
}

#[test]
fn a_typed_value_counts_until_its_input_is_changed() {
    for (replaces, expected) in [(Some("9"), "2"), (None, "2"), (Some("8"), "15")] {
        let mut work = work("#[input(9)] n: usize, #[input(uniform(n))] x: &[f32]");
        work.argument("n").values = vec![Value { text: "2".into(), replaces: replaces.map(Into::into) }];
        assert_eq!(job_with(work, &[15]).unwrap().expressions["n"], expected);
    }
}

#[test]
fn a_sweep_counts_elements() {
    for (array, size) in [("#[input(zeros(9, 7))] x: &[f32]", 14), ("#[input(zeros(9, 3))] x: &[[f32; 3]]", 10)] {
        let job = Job { sources: work(array).sources, ..Job::default() };
        let (sized, found) = job.at_size("x", 10, job.row_length("x").unwrap());
        let kernel = sized.kernel().unwrap();
        let numbers = sized.inputs(&kernel).resolve(&kernel).unwrap()[0].len();
        assert_eq!((found, numbers / Parameter::all(&kernel)[0].numbers), (size, size));
    }
}

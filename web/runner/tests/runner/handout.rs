use squall_runner::arguments::Parameter;
use squall_runner::document::{Document, Work};
use squall_runner::handout::{Arrival, destinations};

struct Page {
    work: Work,
    parameters: Vec<Parameter>,
}

impl Page {
    fn new(parameters: &str) -> Self {
        let work = Document::new("", &format!("#[kernel] fn f({parameters}) {{}}")).work;
        Self { parameters: Parameter::all(&work.sources.file().default_entry().unwrap()), work }
    }

    /// A name may be followed by those of its tensors. Gives each parameter's file and part afterwards.
    fn drop(&mut self, files: &[&str]) -> String {
        let arrival = |file: &&str| {
            let mut words = file.split(' ').map(String::from);
            Arrival { name: words.next().unwrap(), tensors: words.collect() }
        };
        let arrivals: Vec<_> = files.iter().map(arrival).collect();
        for (arrival, destination) in arrivals.iter().zip(destinations(&arrivals, None, &self.parameters, &self.work)) {
            arrival.attach("id", &destination, &self.parameters, &mut self.work);
        }
        let given = |own: &Parameter| {
            self.work.file_for(&own.name).map(|file| format!("{}={}#{}", own.name, file.name, file.part))
        };
        self.parameters.iter().filter_map(given).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn a_file_fills_a_free_array_before_it_replaces_another_file() {
    let mut page = Page::new("x: &[f32], #[input(zeros(9))] result: &mut [f32], y: &mut [f32]");
    assert_eq!(page.drop(&["one.csv"]), "x=one.csv#");
    assert_eq!(page.drop(&["two.png"]), "x=one.csv# y=two.png#grey");
    page.work.argument("x").file.as_mut().unwrap().part = "height".into();
    assert_eq!(page.drop(&["three.csv"]), "x=three.csv#height y=two.png#grey");
    assert_eq!(page.drop(&["two.png"]), "x=three.csv#height y=two.png#grey");
    assert_eq!(page.drop(&["result.npy"]), "x=result.npy# y=two.png#grey");
}

#[test]
fn names_go_before_order() {
    assert_eq!(Page::new("t: &[f32], T: &[f32]").drop(&["T.csv", "t.csv"]), "t=t.csv# T=T.csv#");
    assert_eq!(Page::new("a: f32, x: &[f32]").drop(&["a.csv"]), "x=a.csv#");
    let model = "input_1: &[f32], mask_in: &[f32]";
    assert_eq!(Page::new(model).drop(&["Mask-In.npy", "other.npy"]), "input_1=other.npy# mask_in=Mask-In.npy#");
    assert_eq!(Page::new(model).drop(&["all.npz Mask-In input.1"]), "input_1=all.npz#input.1 mask_in=all.npz#Mask-In");
}

#[test]
fn a_dimension_that_was_typed_for_other_data_gives_way() {
    let mut page = Page::new("#[input(9)] n: usize, #[input(uniform(n, n))] x: &[f32]");
    page.work.set_value(&page.parameters[0], Some("2".into()));
    page.drop(&["one.csv"]);
    assert_eq!(page.parameters[0].typed(&page.work), None);
}

#[test]
fn an_archive_does_not_replace_a_models_weights() {
    let mut page = Page::new("z: &[f32], w: &[f32]");
    page.work.argument("z").shape = Some(vec![None]);
    assert_eq!(page.drop(&["run.npz Z w"]), "z=run.npz#Z");
}

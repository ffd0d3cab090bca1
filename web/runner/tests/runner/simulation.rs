use squall::Device;
use squall_runner::job::Job;
use squall_runner::simulation::{Simulation, State};
use squall_runner::sources::Sources;

const SOURCE: &str = "
    #[derive(Clone, Copy)] struct Ball { height: f32, bounces: [u8; 2] }
    #[kernel] fn rise(#[input(zeros(2))] balls: &mut [Ball]) { balls[1].height += 1.5; balls[0].bounces[1] += 1; }
    #[kernel] fn rest(#[input(zeros(2))] balls: &mut [Ball]) {}";

/// The number of the frame after that state, its results, and its own state.
fn frame(source: &str, entry: &str, earlier: &State) -> (String, State) {
    let job = Job { sources: Sources::new(source), entry: Some(entry.into()), ..Job::default() };
    let (mut simulation, _) = Simulation::start(&job, &Device::open("cpu").unwrap(), earlier).unwrap();
    let (shown, state) = pollster::block_on(simulation.advance()).unwrap();
    let shown = shown.iter().map(|own| format!(" {}={:?}", own.name, Vec::from_iter(own.array.0.values())));
    (format!("{}:{}", state.frames, shown.collect::<String>()), state)
}

#[test]
fn structs_are_shown_field_by_field_and_go_on_only_in_their_own_entry_and_layout() {
    let (_, first) = frame(SOURCE, "rise", &State::default());
    assert_eq!(frame(SOURCE, "rise", &first).0, "2: balls.0=[0.0, 3.0] balls.1=[0.0, 2.0, 0.0, 0.0]");
    assert_eq!(frame(SOURCE, "rest", &first).0, "1: balls.0=[0.0, 0.0] balls.1=[0.0, 0.0, 0.0, 0.0]");
    let retyped = SOURCE.replace("f32", "u32").replace("1.5", "7");
    assert_eq!(frame(&retyped, "rise", &first).0, "1: balls.0=[0.0, 7.0] balls.1=[0.0, 1.0, 0.0, 0.0]");
}

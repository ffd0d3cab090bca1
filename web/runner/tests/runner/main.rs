mod analysis;
mod arguments;
mod diagnosis;
mod handout;
mod pictures;
mod simulation;
mod speed;
mod stored;

mod analysis;
mod arguments;
mod diagnosis;
mod pictures;
mod speed;
mod stored;

//! `squall serve`: the playground's files and this machine's devices, on the loopback address only.

mod guard;
pub mod native;

use crate::{Error, note};
use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::{Router, middleware, routing};
use include_dir::Dir;
use std::io::Write;
use std::net::Ipv4Addr;
use std::sync::Arc;
use tokio::net::TcpListener;

#[cfg(playground)]
static PAGE: Dir = include_dir::include_dir!("$SQUALL_SITE");
#[cfg(not(playground))]
static PAGE: Dir = Dir::new("", &[]);

const USUAL_PORT: u16 = 8642;
const HEADERS: [(&str, &str); 5] = [
    // Cross-origin isolation gives the page shared memory, and a clock twenty times finer.
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-embedder-policy", "require-corp"),
    ("content-security-policy", "frame-ancestors 'none'"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-cache"),
];

#[derive(clap::Args, Default)]
pub struct Options {
    /// The port; 0 takes any free one [default: 8642]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub fn serve(options: &Options, out: &mut impl Write) -> Result<(), Error> {
    if PAGE.entries().is_empty() {
        return Err(Error::Failed(
            "this binary has no playground inside; install one that has with \
             `cargo install --git <Squall's repository> squall-cli --features playground`, \
             or run `cargo xtask serve` in a clone"
                .into(),
        ));
    }
    let token: Arc<str> = uuid::Uuid::new_v4().simple().to_string().into();
    let run = routing::post(native::in_child)
        .layer(DefaultBodyLimit::max(squall_runner::wire::LARGEST_REQUEST))
        .layer(middleware::from_fn_with_state(token.clone(), guard::token));
    let routes =
        Router::new().route("/native", run).fallback(routing::get(file)).layer(middleware::from_fn(guard::place));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let port = options.port.unwrap_or(USUAL_PORT);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
            Error::Failed(format!(
                "cannot listen on port {port}: {error}; stop what uses it, which may be another `squall serve`, or \
                 choose another with `--port`, where the browser keeps other drafts"
            ))
        })?;
        let address = format!("http://{}/?token={token}", listener.local_addr()?);
        writeln!(out, "The playground is at {address}").and_then(|()| out.flush())?;
        if !options.no_open && open::that_detached(&address).is_err() {
            note("No browser could be started; open that address in one.");
        }
        Ok(axum::serve(listener, routes).await?)
    })
}

async fn file(uri: Uri) -> Response {
    let path = Some(uri.path().trim_start_matches('/')).filter(|path| !path.is_empty()).unwrap_or("index.html");
    let Some(file) = PAGE.get_file(path) else { return StatusCode::NOT_FOUND.into_response() };
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    ([(header::CONTENT_TYPE, kind.as_ref())], HEADERS, file.contents()).into_response()
}

//! This machine's devices for the page. Each request has a process of its own, which can be killed, and can crash.

use crate::{Error, devices};
use axum::body::Bytes;
use axum::http::StatusCode;
use squall::Device;
use squall_runner::offer::Offer;
use squall_runner::wire::{Native, decode, encode};
use std::io::{self, Read, Write};
use std::process::{Output, Stdio};
use tokio::io::AsyncWriteExt;

pub const COMMAND: &str = "serve-one";
const GRAPHICS: &str = if cfg!(target_vendor = "apple") {
    "Native Metal"
} else if cfg!(windows) {
    "Native Vulkan or DX12"
} else {
    "Native Vulkan"
};

/// When the page hangs up, as Stop does, this is dropped and the child is killed.
pub async fn in_child(request: Bytes) -> Result<Vec<u8>, (StatusCode, String)> {
    let failed = |message| Err((StatusCode::INTERNAL_SERVER_ERROR, message));
    match converse(&request).await {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) if output.status.code() == Some(2) => {
            Err((StatusCode::BAD_REQUEST, "not the playground's request".into()))
        }
        Ok(output) => {
            failed(format!("the run crashed ({}). {}", output.status, String::from_utf8_lossy(&output.stderr)))
        }
        Err(error) => failed(format!("the run could not start: {error}")),
    }
}

async fn converse(request: &[u8]) -> io::Result<Output> {
    let mut command = tokio::process::Command::new(std::env::current_exe()?);
    command.args([COMMAND, &request.len().to_string()]).kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut input = child.stdin.take().expect("it is piped");
    input.write_all(request).await?;
    child.wait_with_output().await
}

/// The child's side.
pub fn answer(length: usize, out: &mut impl Write) -> Result<(), Error> {
    let mut request = Vec::new();
    io::stdin().take(length as u64).read_to_end(&mut request)?;
    // The input closes when the server ends, however it does, and an endless kernel must not outlive it.
    std::thread::spawn(|| {
        io::copy(&mut io::stdin(), &mut io::sink()).ok();
        std::process::exit(1)
    });
    let reply = match decode(&request).map_err(|error| Error::Usage(error.to_string()))? {
        Native::Offers => encode(&offers()),
        Native::Measure(job, device) => encode(&pollster::block_on(job.measure(devices::open(&device.name)))),
    };
    Ok(out.write_all(&reply)?)
}

fn offers() -> Vec<Offer> {
    let mut offers = vec![Offer::new("cpu", "Native CPU", true, &Device::open("cpu"))];
    for (kind, label) in [("webgpu", GRAPHICS), ("cuda", "CUDA")] {
        for (number, listed) in (1..).zip(Device::list_kind(kind)) {
            let label = if number == 1 { label.into() } else { format!("{label} {number}") };
            offers.push(Offer::new(&listed.name, &label, true, &listed.device));
        }
    }
    offers
}

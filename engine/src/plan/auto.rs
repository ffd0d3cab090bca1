//! Picks a plan's device by measuring.

use super::{ExecutionPlan, fingerprint};
use crate::devices::Device;
use crate::devices::chooser::{Choice, Chooser};
use crate::error::Error;
use crate::profile::Profile;
use std::time::Duration;
use web_time::Instant;

/// A first execution that takes longer is not repeated: warming up would change little.
const LONG: Duration = Duration::from_millis(200);
const WARM_EXECUTIONS: usize = 3;
/// What a later candidate gets for compiling, besides thrice the best time so far.
const GRACE: Duration = Duration::from_secs(2);

/// A candidate, with its time.
#[derive(Clone, Copy)]
struct Timed<'d> {
    device: &'d Device,
    time: Duration,
}

impl ExecutionPlan {
    /// If the plan's device is `auto`, replaces it by the one that it stands for.
    pub(super) async fn resolve_auto(&mut self) -> Result<(), Error> {
        if let Some(chooser) = self.device.chooser() {
            self.gather().await?;
            let (device, reason) = Box::pin(self.choose(&chooser)).await?;
            if !device.is(self.device.first_candidate()) {
                Box::pin(self.move_to_async(&device)).await?;
            }
            self.device = device;
            self.choice = Some(reason);
        }
        Ok(())
    }

    /// The device, and why.
    async fn choose(&mut self, chooser: &Chooser) -> Result<(Device, String), Error> {
        if let [only] = &chooser.candidates[..] {
            return Ok((only.clone(), format!("`{}` is the only device worth trying", only.info().name)));
        }
        let key = fingerprint(&self.graph, &self.data, &chooser.candidates, self.options);
        if let Some((device, choice)) = chooser.recall(&key) {
            return Ok((device, format!("{}, when last measured", choice.reason)));
        }
        let mut best: Option<Timed> = None;
        let mut findings = Vec::new();
        // The GPUs come last in the list, and are likelier to win a long race and so to cut the others short.
        for device in chooser.candidates.iter().rev() {
            let deadline = best.map(|best| Instant::now() + 3 * best.time + GRACE);
            let outcome = self.trial(device, deadline).await;
            self.monitor.check()?;
            let finding = match outcome {
                Ok(time) => {
                    if best.is_none_or(|best| time < best.time) {
                        best = Some(Timed { device, time });
                    }
                    format!("took {:.3} ms", time.as_secs_f64() * 1e3)
                }
                Err(Error::Cancelled) => "was stopped for being far slower".into(),
                Err(error) => format!("failed ({})", error.to_string().lines().next().unwrap_or_default()),
            };
            findings.push(format!("`{}` {finding}", device.info().name));
        }
        let findings = findings.join(", ");
        let Some(Timed { device, .. }) = best else { return Ok((chooser.candidates[0].clone(), findings)) };
        let reason = format!("`{}` is the fastest, copies included: {findings}", device.info().name);
        chooser.remember(key, Choice { device: device.info().name.clone(), reason: reason.clone() });
        Ok((device.clone(), reason))
    }

    /// The least time that an execution takes there, copies included.
    async fn trial(&self, device: &Device, deadline: Option<Instant>) -> Result<Duration, Error> {
        let monitor = self.monitor.until(deadline);
        let mut plan = Self::assemble(&self.graph, self.data.clone(), device, self.options, monitor)?;
        let cost = |profile: Profile| profile.upload + profile.kernel + profile.download;
        let mut least = cost(plan.execute_once().await?);
        let repeats = if least < LONG { WARM_EXECUTIONS } else { 0 };
        for _ in 0..repeats {
            plan.rewind(&self.data);
            least = least.min(cost(plan.execute_once().await?));
        }
        Ok(least)
    }
}

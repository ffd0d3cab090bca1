//! Parts one function into a host program and its kernels.

mod constants;
mod grids;
mod indexed;
mod outline;
mod races;
mod reductions;
mod stages;
mod updates;

pub(crate) use reductions::{convert as recognise_reductions_of, recognise as recognise_reductions, recognise_sums};

use crate::front::Lowered;
use crate::ir::{Builder, Function, Level, Memory, Op, Origin, Space};
use crate::passes::Pass;
use crate::{Diagnostic, Program, derivatives};
use stages::Boundary;

const CONSTANTS: Pass = Pass::new("constants", constants::propagate);
const GRIDS: Pass = Pass::new("grids", grids::form);
const WORKGROUPS: Pass = Pass::new("workgroups", separate_workgroups_from_lanes);

pub const PASSES: &[Pass] = &[
    Pass::new("reductions", |function| drop(reductions::recognise(function))),
    CONSTANTS,
    GRIDS,
    WORKGROUPS,
    Pass::new("host_and_device", |function| drop(separate_host_from_device(function))),
];

pub fn split(mut lowered: Lowered) -> Result<Program, Vec<Diagnostic>> {
    derivatives::expand(&mut lowered)?;
    let Lowered { mut function, sites, buffers, .. } = lowered;
    let warnings = reductions::recognise(&mut function)?;
    function.verify("reductions");
    CONSTANTS.run(&mut function);
    GRIDS.run(&mut function);
    WORKGROUPS.run(&mut function);
    let on_device = separate_host_from_device(&mut function);
    function.verify("host_and_device");
    Ok(Program { warnings, ..outline::kernels(function, &on_device, buffers, sites).map_err(|error| vec![error])? })
}

/// A workgroup controls its lanes as the host controls the device, so one algorithm separates both.
fn separate_workgroups_from_lanes(function: &mut Function) {
    function.rewrite(|b, mut inst| {
        if let Op::Parallel(Level::Workgroups, origin) = inst.op.clone() {
            let boundary = Boundary { serial: Op::Parallel(Level::Lanes, origin), fetch: Op::Broadcast };
            let (body, shared) = stages::separate(b, std::mem::take(&mut inst.regions[0]), boundary);
            shared.into_iter().for_each(|memory| b.memory_mut(memory).space = Space::Workgroup);
            inst.regions[0] = body;
        }
        b.push(inst);
    });
}

/// Returns the variables that live on the device.
fn separate_host_from_device(function: &mut Function) -> Vec<Memory> {
    let origin = Origin { name: function.name.to_string(), ..Origin::default() };
    let boundary = Boundary { serial: Op::Parallel(Level::Grid, origin.into()), fetch: Op::Readback };
    let body = std::mem::take(&mut function.body);
    let mut b = Builder::new(std::mem::take(function));
    let (body, on_device) = stages::separate(&mut b, body, boundary);
    b.extend(body.insts);
    *function = b.finish(&body.params, &body.yields);
    on_device
}

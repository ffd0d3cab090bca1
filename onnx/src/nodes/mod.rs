//! ONNX's operators, in terms of the graph of tensor operations. Each file lists its own.

mod node;

pub use node::Node;

use crate::proto;
use squall_tensors::{Outcome, Value};

type Outputs = Outcome<Vec<Value>>;
type Translator = fn(&mut Node) -> Outputs;
/// By their full names.
type Operators = &'static [(&'static str, Translator)];

macro_rules! families {
    ($($file:ident)*) => {
        $(mod $file;)*

        const FAMILIES: &[Operators] = &[$($file::OPERATORS),*];
    };
}

families! {
    activations arithmetic attention constants control einsum gathering losses normalisation products quantisation random
    rearranging recurrent reductions resizing sampling scattering selecting sequences shaping signals windows
}

pub fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

pub fn full_name(node: &proto::Node) -> String {
    if is_standard(&node.domain) { node.operator.clone() } else { format!("{}.{}", node.domain, node.operator) }
}

pub fn translator(node: &proto::Node) -> Option<Translator> {
    let name = full_name(node);
    FAMILIES.iter().copied().flatten().find(|(own, _)| *own == name).map(|(_, translator)| *translator)
}

//! Walks the nodes of a model, of the graphs within them and of its functions, and keeps what each name stands for.

use crate::nodes::{self, Node};
use crate::proto::{self, Attribute};
use crate::{Model, about, tensors};
use squall_tensors::{Graph, Outcome, Value, refuse};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};

/// Functions and graphs within each other.
const DEEPEST: usize = 24;
/// Functions that call each other could otherwise expand without bound.
const MOST_NODES: usize = 1 << 20;

/// What a name stands for.
#[derive(Clone)]
pub enum Held {
    Tensor(Value),
    Sequence(Vec<Value>),
}

/// How a value came about, for a later node that can be more accurate by starting over.
#[derive(Clone)]
pub enum Origin {
    Exp(Value),
    SumOfExp { exponents: Value, axes: Vec<isize>, keeps: bool },
}

/// What all the scopes of one translation share.
pub struct Translation<'t> {
    pub model: &'t Model,
    pub origins: RefCell<HashMap<Value, Origin>>,
    nodes_so_far: Cell<usize>,
}

pub struct Scope<'s> {
    pub translation: &'s Translation<'s>,
    /// The graph around this one, whose names it sees.
    outer: Option<&'s Scope<'s>>,
    /// `None` for an input of a function that its call has left out.
    names: HashMap<String, Option<Held>>,
    /// Those of the call, within a function.
    attributes: Vec<(&'s str, &'s Attribute)>,
    depth: usize,
}

fn function<'f>(functions: &'f [proto::Function], node: &proto::Node) -> Option<&'f proto::Function> {
    functions.iter().find(|own| own.name == node.operator && own.domain == node.domain && own.overload == node.overload)
}

/// The operators that Squall lacks, wherever they stand.
pub fn lacking(nodes: &[proto::Node], functions: &[proto::Function]) -> BTreeSet<String> {
    let (mut lacking, mut called) = (BTreeSet::new(), BTreeSet::new());
    let mut pending: Vec<_> = nodes.iter().collect();
    while let Some(node) = pending.pop() {
        pending.extend(node.attributes.iter().flat_map(|attribute| &attribute.graph).flat_map(|graph| &graph.nodes));
        match function(functions, node) {
            _ if nodes::translator(node).is_some() => {}
            Some(function) if called.insert(std::ptr::from_ref(function)) => pending.extend(&function.nodes),
            Some(_) => {}
            None => _ = lacking.insert(nodes::full_name(node)),
        }
    }
    lacking
}

impl<'s> Scope<'s> {
    /// `values` has the inputs and the weights. Gives the outputs.
    pub fn translate_model(model: &Model, graph: &mut Graph, values: HashMap<String, Value>) -> Outcome<Vec<Value>> {
        let translation = Translation { model, origins: RefCell::default(), nodes_so_far: Cell::new(0) };
        let names = values.into_iter().map(|(name, value)| (name, Some(Held::Tensor(value)))).collect();
        let mut scope = Scope { translation: &translation, outer: None, names, attributes: Vec::new(), depth: 0 };
        scope.translate(graph, &model.nodes)?;
        model.outputs.iter().map(|name| scope.tensor(name)).collect()
    }

    /// Gives the outputs of a graph within a node of this scope.
    pub fn translate_inner(
        &'s self,
        graph: &mut Graph,
        inner: &'s proto::Graph,
        inputs: &[Value],
    ) -> Outcome<Vec<Value>> {
        if inner.inputs.len() != inputs.len() {
            return refuse(format!("its graph takes {} inputs, and is given {}", inner.inputs.len(), inputs.len()));
        }
        let mut scope = Scope { outer: Some(self), ..self.inner(self.attributes.clone())? };
        for (name, tensor) in tensors::weights(inner, &self.translation.model.companions)? {
            scope.names.insert(name, Some(Held::Tensor(graph.constant(tensor)?)));
        }
        scope.names.extend(
            inner.inputs.iter().zip(inputs).map(|(port, value)| (port.name.clone(), Some(Held::Tensor(*value)))),
        );
        scope.translate(graph, &inner.nodes)?;
        inner.outputs.iter().map(|port| scope.tensor(&port.name)).collect()
    }

    fn inner(&self, attributes: Vec<(&'s str, &'s Attribute)>) -> Outcome<Self> {
        if self.depth >= DEEPEST {
            return refuse(format!("graphs and functions nest deeper than the limit of {DEEPEST}"));
        }
        Ok(Self {
            translation: self.translation,
            outer: None,
            names: HashMap::new(),
            attributes,
            depth: self.depth + 1,
        })
    }

    fn find(&self, name: &str) -> Outcome<Option<Held>> {
        match (self.names.get(name), self.outer) {
            _ if name.is_empty() => Ok(None),
            (Some(held), _) => Ok(held.clone()),
            (None, Some(outer)) => outer.find(name),
            (None, None) => refuse(format!("no earlier node gives `{name}`")),
        }
    }

    fn tensor(&self, name: &str) -> Outcome<Value> {
        match self.find(name)? {
            Some(Held::Tensor(value)) => Ok(value),
            _ => refuse(format!("the output `{name}` is not a plain tensor")),
        }
    }

    fn translate(&mut self, graph: &mut Graph, nodes: &'s [proto::Node]) -> Outcome<()> {
        for (position, stored) in nodes.iter().enumerate() {
            let names = &stored.outputs;
            if let Some(name) = names.iter().find(|name| !name.is_empty() && self.names.contains_key(*name)) {
                return refuse(format!("two values are called `{name}`"));
            }
            if self.translation.nodes_so_far.replace(self.translation.nodes_so_far.get() + 1) > MOST_NODES {
                return refuse(format!("it has more nodes than the limit of {MOST_NODES}"));
            }
            let label = if stored.name.is_empty() { position.to_string() } else { format!("`{}`", stored.name) };
            let place = format!("node {label} ({})", stored.operator);
            graph.label(&place, names.first().map_or("", String::as_str));
            let outputs = self.node(graph, stored).map_err(about(&place))?;
            if let Some(name) = names.iter().skip(outputs.len()).find(|name| !name.is_empty()) {
                return refuse(format!("{place}: Squall cannot give its output `{name}`"));
            }
            self.names.extend(names.iter().cloned().zip(outputs));
        }
        Ok(())
    }

    fn node(&self, graph: &mut Graph, stored: &'s proto::Node) -> Outcome<Vec<Option<Held>>> {
        let inputs = stored.inputs.iter().map(|name| self.find(name)).collect::<Outcome<Vec<_>>>()?;
        let resolved = |own: &'s Attribute| match own.refers_to.as_str() {
            "" => Some((own.name.as_str(), own)),
            wanted => {
                self.attributes.iter().find(|(name, _)| *name == wanted).map(|(_, given)| (own.name.as_str(), *given))
            }
        };
        let mut attributes: Vec<_> = stored.attributes.iter().filter_map(resolved).collect();
        if let Some(translator) = nodes::translator(stored) {
            let outputs = Node::new(graph, self, &stored.outputs, inputs, attributes).translate(translator)?;
            return Ok(outputs.into_iter().map(Some).collect());
        }
        let function = function(&self.translation.model.functions, stored).expect("the model was checked");
        attributes.extend(function.defaults.iter().map(|default| (default.name.as_str(), default)));
        let mut scope = self.inner(attributes)?;
        scope.names.extend(function.inputs.iter().cloned().zip(inputs.into_iter().chain(std::iter::repeat(None))));
        scope.translate(graph, &function.nodes)?;
        function.outputs.iter().map(|name| scope.find(name)).collect()
    }
}

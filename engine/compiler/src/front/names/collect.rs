//! Moves the items of a syntax tree into tables, and binds their names.

use super::macro_rules::Macro;
use super::modules::Folders;
use super::unparsed::Unparsed;
use super::*;
use crate::front::parse::{self, attribute, attribute_words, name};
use crate::front::unsupported;
use crate::limits;
use crate::wanted::Wanted;
use crate::{Code, Diagnostic};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;

/// Where a crate's text comes from.
pub trait Files {
    /// What its spans give as their file.
    fn number(&self) -> u32;
    fn is_library(&self) -> bool;
    fn root(&self) -> Result<syn::File>;
    /// The root file's name, without its folder and its ending.
    fn root_stem(&self) -> String;
    fn module(&self, path: &str) -> Option<Result<syn::File>>;
    /// Whether an option of `cfg` is set, if that is known.
    fn option(&self, option: &str) -> Option<bool>;
}

/// Where a piece of syntax stands.
#[derive(Clone, Default)]
pub(super) struct Site {
    pub scope: ScopeId,
    /// The `macro_rules!` above it.
    pub macros: Rc<Vec<MacroId>>,
    pub folders: Rc<Folders>,
    /// How many expansions, or files of modules, it is within.
    pub depth: usize,
}

pub(super) struct Collector<'c> {
    pub items: &'c mut Items,
    pub files: &'c dyn Files,
    pub site: Site,
    /// The tokens that macros may still handle.
    pub budget: usize,
    pub expansions: usize,
    /// The first thing in the current item that could not be understood.
    pub refusal: Option<Error>,
    /// Calls among items whose macro may yet be imported.
    calls: Vec<(Site, syn::Macro)>,
    blocks: Vec<(Site, FunctionId, syn::Block)>,
}

impl Items {
    /// Adds a crate, which becomes the `root`.
    pub fn add_crate(&mut self, files: &dyn Files) -> Result<()> {
        let first_impl = self.tables.impls.len() as u32;
        self.root = ScopeId(self.tables.scopes.len() as u32);
        self.tables.scopes.push(Scope { is_module: true, is_library: files.is_library(), ..Scope::default() }.into());
        let site = Site { scope: self.root, folders: Folders::of_root().into(), ..Site::default() };
        let mut collector = Collector::new(self, files, site);
        let mut file = files.root()?;
        if collector.keeps(&mut file.attrs) {
            file.items.into_iter().for_each(|item| collector.item(item));
        }
        collector.finish();
        (first_impl..self.tables.impls.len() as u32).for_each(|id| self.index(ImplId(id)));
        Ok(())
    }
}

pub(super) fn push<T>(table: &mut Vec<Rc<T>>, item: T) -> u32 {
    table.push(item.into());
    table.len() as u32 - 1
}

pub(super) fn all<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

impl<'c> Collector<'c> {
    pub fn new(items: &'c mut Items, files: &'c dyn Files, site: Site) -> Self {
        Self {
            items,
            files,
            site,
            budget: limits::MACRO_TOKENS,
            expansions: 0,
            refusal: None,
            calls: Vec::new(),
            blocks: Vec::new(),
        }
    }

    pub fn is_library(&self) -> bool {
        self.files.is_library()
    }

    /// Library code has no place of its own: it takes that of its caller.
    pub fn span(&self, syntax: &impl Spanned) -> Span {
        if self.is_library() { Span::default() } else { parse::convert(syntax.span(), self.files.number()) }
    }

    pub fn refuse(&mut self, error: Error) {
        self.refusal.get_or_insert(error);
    }

    pub fn unless_refused<T>(&mut self, value: T) -> Result<T> {
        self.refusal.take().map_or(Ok(value), Err)
    }

    fn finish(&mut self) {
        loop {
            self.items.resolve_globs(self.items.root.0..self.items.tables.scopes.len() as u32);
            let waiting = std::mem::take(&mut self.calls);
            let expansions = self.expansions;
            for (site, call) in waiting {
                self.site = site;
                self.item_macro(call);
            }
            if self.expansions == expansions {
                break;
            }
        }
        // Such a macro may define any name, as a glob that cannot be followed may.
        for (site, call) in std::mem::take(&mut self.calls) {
            let what = format!("`{}!`", parse::segments(&call.path).join("::"));
            self.site = site;
            self.doubt(unsupported(self.span(&call.path), &what, "define its items here, or with `macro_rules!`"));
        }
        while let Some((site, id, mut block)) = self.blocks.pop() {
            self.site = site;
            self.visit_block_mut(&mut block);
            let block = self.unless_refused(block);
            self.items[id].block.get_or_init(|| block);
        }
    }

    fn doubt(&mut self, error: Error) {
        let path = Path { words: vec!["std".into()], ..Path::default() }.into();
        let glob = Glob { path, visibility: Visibility::Public, source: Some(Err(error)), is_fixed: true };
        self.items.scope_mut(self.site.scope).globs.push(glob);
    }

    pub fn new_scope(&mut self, is_module: bool) -> ScopeId {
        let scope =
            Scope { parent: Some(self.site.scope), is_module, is_library: self.is_library(), ..Scope::default() };
        ScopeId(push(&mut self.items.tables.scopes, scope))
    }

    pub fn visibility(&self, syntax: &syn::Visibility) -> Visibility {
        let module = self.items.module_of(self.site.scope);
        let syn::Visibility::Restricted(restricted) = syntax else {
            return if let syn::Visibility::Public(_) = syntax {
                Visibility::Public
            } else {
                Visibility::Within(module)
            };
        };
        match self.items.try_resolve(module, &Path::of(&restricted.path, Span::default()), Namespace::Type) {
            Ok(Some(Resolved { def: Def::Module(outer), .. })) => Visibility::Within(outer),
            _ => Visibility::Within(self.items.root),
        }
    }

    pub fn head(&self, ident: &syn::Ident, owner: Owner, visibility: Visibility) -> Head {
        let name = name(ident);
        let known = (self.is_library() && owner == Owner::Free).then(|| Known::from_name(&name)).flatten();
        Head { name, span: self.span(ident), scope: self.site.scope, owner, visibility, known }
    }

    pub fn bind(&mut self, name: String, visibility: Visibility, target: Target) {
        self.items.scope_mut(self.site.scope).names.entry(name).or_default().push(Binding { target, visibility });
    }

    pub fn define(&mut self, ident: &syn::Ident, visibility: Visibility, namespace: Namespace, def: Def) {
        if let Some(known) =
            Known::from_name(&name(ident)).filter(|_| self.is_library() && namespace == Namespace::Type)
        {
            Rc::make_mut(&mut self.items.known).entry(known).or_insert(def);
        }
        let target =
            self.refusal.clone().map_or(Target::Item(namespace, def), |error| Target::Refused(namespace, error));
        self.bind(name(ident), visibility, target);
    }

    fn define_refused(
        &mut self,
        ident: &syn::Ident,
        visibility: Visibility,
        namespace: Namespace,
        what: &str,
        help: &str,
    ) {
        let error = unsupported(Span::default(), &format!("`{}`, which is {what}", name(ident)), help);
        self.bind(name(ident), visibility, Target::Refused(namespace, error));
    }

    pub fn item(&mut self, mut item: syn::Item) {
        let outer = self.refusal.take();
        if item_attributes(&mut item).is_none_or(|attributes| self.keeps(attributes)) {
            self.kept_item(item);
        }
        self.refusal = outer;
    }

    fn kept_item(&mut self, item: syn::Item) {
        use Namespace::{Type, Value};
        match item {
            syn::Item::Fn(item) => {
                let ident = item.sig.ident.clone();
                let head = self.head(&ident, Owner::Free, self.visibility(&item.vis));
                let visibility = head.visibility;
                let def = self.function(head, item.attrs.clone(), item.sig.clone(), Some(*item.block));
                self.define(&ident, visibility, Value, def);
                let is_entry = ["kernel", "graph"].iter().any(|name| attribute(&item.attrs, name).is_some());
                for wanted in item.attrs.iter().filter_map(|attribute| Wanted::of(attribute, &item.sig, is_entry)) {
                    self.derivative(wanted, &item.sig, visibility, def);
                }
            }
            syn::Item::Const(item) => self.free_constant(&item.ident, &item.vis, *item.ty, *item.expr, false),
            syn::Item::Static(item) if matches!(item.mutability, syn::StaticMutability::None) => {
                self.free_constant(&item.ident, &item.vis, *item.ty, *item.expr, true)
            }
            syn::Item::Static(item) => self.define_refused(
                &item.ident,
                self.visibility(&item.vis),
                Value,
                "a `static mut`",
                "pass a `&mut` slice",
            ),
            syn::Item::Union(item) => self.define_refused(
                &item.ident,
                self.visibility(&item.vis),
                Type,
                "a union",
                "use an enum, or `to_bits`",
            ),
            syn::Item::Struct(item) => {
                let variant = self.variant(&item.ident, &[], item.fields, None);
                self.adt(&item.ident, &item.vis, item.attrs, item.generics, false, vec![variant])
            }
            syn::Item::Enum(mut item) => {
                self.retain(&mut item.variants, |variant| &mut variant.attrs);
                let variant = |syntax: syn::Variant| {
                    let mut variant = self.variant(
                        &syntax.ident,
                        &syntax.attrs,
                        syntax.fields,
                        syntax.discriminant.map(|(_, expr)| expr),
                    );
                    variant.fields.iter_mut().for_each(|field| field.visibility = Visibility::Public);
                    variant
                };
                let variants = item.variants.into_iter().map(variant).collect();
                self.adt(&item.ident, &item.vis, item.attrs, item.generics, true, variants)
            }
            syn::Item::Type(item) => {
                let visibility = self.visibility(&item.vis);
                let def = self.alias(
                    self.head(&item.ident, Owner::Free, visibility),
                    item.generics,
                    Vec::new(),
                    Some(*item.ty),
                );
                self.define(&item.ident, visibility, Type, def);
            }
            syn::Item::Trait(item) => self.add_trait(item),
            syn::Item::Impl(item) => self.add_impl(item),
            syn::Item::Mod(item) => self.module(item),
            syn::Item::Use(item) => {
                let path = Path { is_global: item.leading_colon.is_some(), ..Path::default() };
                self.import(&item.tree, path, self.visibility(&item.vis))
            }
            syn::Item::ExternCrate(item) => {
                let is_own = item.ident == "self";
                let word = if is_own { "crate".into() } else { name(&item.ident) };
                let path = Path { words: vec![word], is_global: !is_own, span: self.span(&item.ident) };
                let alias = item.rename.as_ref().map_or(&item.ident, |(_, alias)| alias);
                self.bind(name(alias), self.visibility(&item.vis), Target::Import(path.into()));
            }
            syn::Item::Macro(syn::ItemMacro { ident: Some(ident), attrs, mac, .. }) => {
                self.macro_rules(&ident, &attrs, mac)
            }
            syn::Item::Macro(item) => match self.refusal.take() {
                Some(error) => self.doubt(error),
                None => self.item_macro(item.mac),
            },
            syn::Item::ForeignMod(block) => {
                for item in &block.items {
                    if let syn::ForeignItem::Fn(item) = item {
                        self.define_refused(
                            &item.sig.ident,
                            self.visibility(&item.vis),
                            Value,
                            "foreign",
                            "write it in Rust",
                        );
                    }
                }
            }
            _ => {}
        }
    }

    /// Defines the function that an attribute of another asks for.
    fn derivative(&mut self, wanted: syn::Result<Wanted>, original: &syn::Signature, visibility: Visibility, of: Def) {
        match wanted.and_then(|wanted| Ok((wanted.body(original)?, wanted))) {
            Ok((body, wanted)) => {
                let ident = wanted.signature.ident.clone();
                let head = self.head(&ident, Owner::Free, visibility);
                let def = self.function(head, Vec::new(), wanted.signature.clone(), Some(body));
                let added = self.items.tables.functions.last_mut().and_then(Rc::get_mut);
                added.expect("nothing shares a new function").wanted = Some(wanted);
                self.define(&ident, visibility, Namespace::Value, def);
            }
            Err(error) => {
                let Def::Function(id) = of else { return };
                let span = parse::convert(error.span(), self.files.number());
                let error = Diagnostic::new(Code::Derivative, span, error.to_string())
                    .help("write `#[gradient(NAME, PARAMETER…)]`");
                self.items[id].block.get_or_init(|| Err(error.into()));
            }
        }
    }

    pub fn function(
        &mut self,
        head: Head,
        attributes: Vec<syn::Attribute>,
        mut syntax: syn::Signature,
        mut block: Option<syn::Block>,
    ) -> Def {
        self.visit_signature_mut(&mut syntax);
        let has_block = block.is_some();
        let unparsed =
            block.take_if(|_| self.is_library()).map(|block| Unparsed { macros: self.site.macros.clone(), block });
        let function = Function {
            unparsed,
            head,
            attributes,
            syntax,
            has_block,
            block: self.refusal.take().map_or_else(OnceCell::new, |error| Err(error).into()),
            signature: Memo::default(),
            body: Memo::default(),
            called: Default::default(),
            wanted: None,
        };
        let id = FunctionId(push(&mut self.items.tables.functions, function));
        self.blocks.extend(block.map(|block| (self.site.clone(), id, block)));
        Def::Function(id)
    }

    fn free_constant(
        &mut self,
        ident: &syn::Ident,
        visibility: &syn::Visibility,
        ty: syn::Type,
        expr: syn::Expr,
        is_static: bool,
    ) {
        let visibility = self.visibility(visibility);
        let def = self.constant(self.head(ident, Owner::Free, visibility), ty, Some(expr), is_static);
        if ident != "_" {
            self.define(ident, visibility, Namespace::Value, def);
        }
    }

    pub fn constant(&mut self, head: Head, mut ty: syn::Type, mut expr: Option<syn::Expr>, is_static: bool) -> Def {
        let text = expr.as_ref().filter(|_| head.owner == Owner::Free && !is_static).map(|expr| self.span(expr));
        self.visit_type_mut(&mut ty);
        expr.iter_mut().for_each(|expr| self.visit_expr_mut(expr));
        let expr = expr.map(|expr| self.unless_refused(expr));
        let constant = Const { head, is_static, ty, expr, text, body: Memo::default() };
        Def::Const(ConstId(push(&mut self.items.tables.constants, constant)))
    }

    pub fn alias(
        &mut self,
        head: Head,
        generics: syn::Generics,
        bounds: Vec<syn::TypeParamBound>,
        mut ty: Option<syn::Type>,
    ) -> Def {
        ty.iter_mut().for_each(|ty| self.visit_type_mut(ty));
        let alias = Alias { head, generics, bounds, ty, value: Memo::default(), promises: Memo::default() };
        Def::Alias(AliasId(push(&mut self.items.tables.aliases, alias)))
    }

    fn variant(
        &mut self,
        ident: &syn::Ident,
        attributes: &[syn::Attribute],
        fields: syn::Fields,
        mut discriminant: Option<syn::Expr>,
    ) -> Variant {
        let (style, mut fields) = match fields {
            syn::Fields::Named(fields) => (Style::Named, fields.named),
            syn::Fields::Unnamed(fields) => (Style::Tuple, fields.unnamed),
            syn::Fields::Unit => (Style::Unit, Default::default()),
        };
        self.retain(&mut fields, |field| &mut field.attrs);
        discriminant.iter_mut().for_each(|expr| self.visit_expr_mut(expr));
        let field = |(position, mut field): (usize, syn::Field)| {
            self.visit_type_mut(&mut field.ty);
            let name = field.ident.as_ref().map_or(position.to_string(), name);
            Field { name, visibility: self.visibility(&field.vis), ty: field.ty }
        };
        let fields = fields.into_iter().enumerate().map(field).collect();
        let is_default = attribute(attributes, "default").is_some();
        Variant { name: name(ident), span: self.span(ident), style, fields, discriminant, is_default }
    }

    fn adt(
        &mut self,
        ident: &syn::Ident,
        visibility: &syn::Visibility,
        attributes: Vec<syn::Attribute>,
        generics: syn::Generics,
        is_enum: bool,
        variants: Vec<Variant>,
    ) {
        let visibility = self.visibility(visibility);
        // A constructor is as private as the most private field.
        let constructor = variants.first().filter(|variant| !is_enum && variant.style != Style::Named).map(|variant| {
            let narrower = |known, field: &Field| match known {
                Visibility::Within(module) if self.items.is_visible(field.visibility, module) => known,
                _ => field.visibility,
            };
            variant.fields.iter().fold(visibility, narrower)
        });
        let derives = attribute_words(&attributes, "derive").iter().filter_map(|word| Known::from_name(word)).collect();
        let head = self.head(ident, Owner::Free, visibility);
        let adt = Adt {
            head,
            is_enum,
            attributes,
            derives,
            generics,
            variants,
            context: Memo::default(),
            shape: Memo::default(),
        };
        let def = Def::Adt(AdtId(push(&mut self.items.tables.adts, adt)));
        self.define(ident, visibility, Namespace::Type, def);
        if let Some(visibility) = constructor {
            self.define(ident, visibility, Namespace::Value, def);
        }
    }

    fn macro_rules(&mut self, ident: &syn::Ident, attributes: &[syn::Attribute], definition: syn::Macro) {
        let parsed = Macro::parse(name(ident), definition.tokens).map_err(|error| self.malformed(error));
        let parsed = parsed.and_then(|parsed| self.unless_refused(parsed));
        let id = MacroId(push(
            &mut self.items.tables.macros,
            parsed.unwrap_or_else(|error| Macro::refused(name(ident), error)),
        ));
        Rc::make_mut(&mut self.site.macros).push(id);
        if attribute(attributes, "macro_export").is_some() {
            let binding =
                Binding { target: Target::Item(Namespace::Macro, Def::Macro(id)), visibility: Visibility::Public };
            self.items.scope_mut(self.items.root).names.entry(name(ident)).or_default().push(binding);
        }
    }

    fn item_macro(&mut self, call: syn::Macro) {
        let add = |this: &mut Self, items: Vec<syn::Item>| items.into_iter().for_each(|item| this.item(item));
        let outcome = match self.find_macro(&call) {
            Ok(Some(id)) => self.expand(id, &call, all, add),
            _ if parse::segments(&call.path) == ["include"] => self.include(&call).map(|items| {
                self.site.depth += 1;
                add(self, items);
                self.site.depth -= 1;
            }),
            _ => return self.calls.push((self.site.clone(), call)),
        };
        outcome.unwrap_or_else(|error| self.doubt(error));
    }
}

fn item_attributes(item: &mut syn::Item) -> Option<&mut Vec<syn::Attribute>> {
    Some(match item {
        syn::Item::Const(item) => &mut item.attrs,
        syn::Item::Enum(item) => &mut item.attrs,
        syn::Item::ExternCrate(item) => &mut item.attrs,
        syn::Item::Fn(item) => &mut item.attrs,
        syn::Item::ForeignMod(item) => &mut item.attrs,
        syn::Item::Impl(item) => &mut item.attrs,
        syn::Item::Macro(item) => &mut item.attrs,
        syn::Item::Mod(item) => &mut item.attrs,
        syn::Item::Static(item) => &mut item.attrs,
        syn::Item::Struct(item) => &mut item.attrs,
        syn::Item::Trait(item) => &mut item.attrs,
        syn::Item::Type(item) => &mut item.attrs,
        syn::Item::Union(item) => &mut item.attrs,
        syn::Item::Use(item) => &mut item.attrs,
        _ => return None,
    })
}

//! A control for each of the entry's parameters.

use super::{outputs, part};
use crate::bridge;
use crate::state::Page;
use leptos::prelude::*;
use squall_runner::analysis::Parameter;
use wasm_bindgen::closure::Closure;
use web_sys::{File, HtmlInputElement};

pub fn view(page: Page) -> AnyView {
    let parameters = page.compiler.parameters;
    let on_drop = move |file: File, aimed_at: Option<String>| {
        if let Some(module) = file.name().strip_suffix(".rs") {
            return super::source::take_module(page, module.into(), file);
        }
        let mut meant = parameters.get_untracked();
        meant.retain(|parameter| aimed_at.as_ref().is_none_or(|name| *name == parameter.name));
        page.data.take(meant, file);
    };
    bridge::on_file_drop(Closure::<dyn Fn(File, Option<String>)>::new(on_drop).into_js_value());
    view! {
        <details class="parameters" open hidden=move || parameters.read().is_empty()>
            <summary>"Parameters"<span class="hint">"Drop an .npy, a CSV or an image on an array, or an .onnx model."</span></summary>
            <div class="rows"><For each=move || parameters.get() key=Parameter::clone children=move |parameter| row(page, parameter) /></div>
        </details>
    }
    .into_any()
}

fn row(page: Page, parameter: Parameter) -> AnyView {
    let Parameter { name, type_name, .. } = parameter.clone();
    let is_array = parameter.is_array();
    let parameter = StoredValue::new(parameter);
    let has_file = part(move || page.data.uploads.read().contains_key(&parameter.read_value().name));
    let choose = move |event| {
        let input: HtmlInputElement = event_target(&event);
        if let Some(file) = input.files().and_then(|files| files.get(0)) {
            page.data.take(vec![parameter.get_value()], file)
        }
        // So that choosing the same file again reads it again.
        input.set_value("");
    };
    let chooser = is_array.then(|| view! { <label class="file">"File…"<input type="file" aria-label=format!("File for {name}") on:change=choose /></label> });
    view! {
        <div class="parameter" data-parameter=is_array.then(|| name.clone())>
            <span><label for=format!("parameter-{name}")>{name.clone()}</label>" "<span class="type">{type_name}</span></span>
            <div class="control">
                {move || if has_file.get() { upload(page, parameter.get_value().name) } else { value(page, parameter) }}
                {chooser}
            </div>
        </div>
    }
    .into_any()
}

fn value(page: Page, parameter: StoredValue<Parameter>) -> AnyView {
    let Parameter { name, type_name, default, .. } = parameter.get_value();
    let id = format!("parameter-{name}");
    let usual = default.unwrap_or_default();
    let usual_text = move || parameter.get_value().default.unwrap_or_default();
    let text = part(move || {
        page.desk.work.read().inputs.get(&parameter.read_value().name).cloned().unwrap_or_else(usual_text)
    });
    let set = move |new: String| {
        let name = parameter.get_value().name;
        let new = Some(new.trim().to_owned()).filter(|new| !new.is_empty() && *new != usual_text());
        if page.desk.work.read_untracked().inputs.get(&name) != new.as_ref() {
            page.desk.edit(|work| {
                work.inputs.remove(&name);
                work.inputs.extend(new.map(|new| (name, new)));
            });
        }
    };
    if type_name == "bool" {
        let toggle = move |event| set(event_target_checked(&event).to_string());
        return view! { <input type="checkbox" id=id prop:checked=move || *text.read() == "true" on:change=toggle /> }
            .into_any();
    }
    let number = |text: &str| text.replace('_', "").parse::<f64>().ok().filter(|number| number.is_finite());
    let slider = number(&usual).map(|usual| {
        let is_float = type_name.starts_with('f');
        let reach = if usual == 0.0 { 1.0 } else { 2.0 * usual };
        let step = if is_float { (reach.abs() / 200.0).to_string() } else { "1".into() };
        view! {
            <input
                type="range"
                aria-label=format!("Slider for {name}")
                min=reach.min(0.0).to_string()
                max=reach.max(0.0).to_string()
                step=step
                prop:value=move || number(&text.read()).unwrap_or(usual)
                on:input=move |event| set(event_target_value(&event))
            />
        }
    });
    let placeholder = if usual.is_empty() { "a value is needed".into() } else { usual };
    view! {
        <input type="text" id=id spellcheck="false" autocapitalize="off" placeholder=placeholder prop:value=move || text.get() on:change=move |event| set(event_target_value(&event)) />
        {slider}
    }
    .into_any()
}

fn upload(page: Page, name: String) -> AnyView {
    let id = format!("parameter-{name}");
    let name = StoredValue::new(name);
    let upload = move || page.data.uploads.read().get(&*name.read_value()).cloned();
    let about = move || {
        upload().map(|upload| match upload.array {
            None => view! { <span>{format!("Reading {}…", upload.name)}</span> }.into_any(),
            Some(Ok(array)) => {
                view! { <span>{format!("{}: {}", upload.name, outputs::describe(&array.0))}</span> }.into_any()
            }
            Some(Err(message)) => view! { <span class="bad">{message}</span> }.into_any(),
        })
    };
    view! {
        <span class="upload" role="status">{about}</span>
        <input
            type="text"
            class="part"
            hidden=move || upload().is_some_and(|upload| !upload.has_parts())
            id=id
            placeholder="columns"
            title="A table's columns by name, an archive's array, or grey, rgb or rgba for an image"
            prop:value=move || upload().map(|upload| upload.part)
            on:change=move |event| page.data.choose_part(name.get_value(), event_target_value(&event))
        />
        <button class="link" on:click=move |_| page.data.remove(&name.get_value())>"Remove"</button>
    }
    .into_any()
}

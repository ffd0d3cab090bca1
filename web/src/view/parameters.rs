//! A control for each of the entry's parameters.

use super::widgets::{Field, all, anew, block, chooser, link, live, span};
use crate::bridge;
use crate::state::{Action, Page, part};
use leptos::prelude::*;
use squall_runner::arguments::{Derived, Obstacle, Parameter, array_for};
use squall_runner::document::Attachment;
use squall_runner::output::describe;

pub fn view(page: Page) -> AnyView {
    let Page { desk, compiler, data, derived, .. } = page;
    let has_weights = move |name: &str| desk.document.read().work.file_for(name).is_some_and(|file| file.is_weights);
    let shown =
        part(move || Vec::from_iter(compiler.parameters.get().into_iter().filter(|own| !has_weights(&own.name))));
    let unused = part(move || {
        let work = &desk.document.read().work;
        let is_taken = |name: &String| compiler.parameters.read().iter().any(|own| own.name == *name);
        let is_unused = |name: &&String| compiler.compiled.read().is_some() && !is_taken(name) && !has_weights(name);
        let names = work.arguments.keys().filter(is_unused);
        Vec::from_iter(names.filter_map(|name| Some((name.clone(), work.file_for(name)?.name.clone()))))
    });
    let leftover = move |(name, file): (String, String)| {
        block("remark", [span("", format!("{file} waits for a parameter `{name}`. ")), remove(page, name)])
    };
    let misfit = move || derived.get().err().map(|obstacle| block("remark bad", [obstacle.to_string().into_any()]));
    view! {
        <details class="parameters" open hidden=move || shown.read().is_empty() && data.files.read().is_empty()>
            <summary>"Parameters"{span("hint", "Drop an .npy, a CSV or an image on an array, or an .onnx model.")}</summary>
            <div class="rows">
                <For each=move || shown.get() key=Parameter::clone children=move |parameter| row(page, parameter) />
                {live(misfit)}
                {live(move || weights(page))}
                {live(move || all(unused.get().into_iter().map(leftover)))}
            </div>
        </details>
    }
    .into_any()
}

fn field_id(parameter: &str) -> String {
    format!("parameter-{parameter}")
}

fn weights(page: Page) -> Option<AnyView> {
    let files = page.data.files.read();
    let mut weights = files.iter().filter(|file| file.is_weights);
    let first = weights.next()?;
    let model = first.shown_name();
    Some(match page.data.array(first) {
        Some(Err(_)) => block("remark bad", [Obstacle::NoWeights(model.into()).to_string().into_any()]),
        _ => block("remark", [format!("{model} gives the weights of {} more.", 1 + weights.count()).into_any()]),
    })
}

fn row(page: Page, parameter: Parameter) -> AnyView {
    let Parameter { name, type_name, is_array, .. } = parameter.clone();
    let parameter = StoredValue::new(parameter);
    let file = part(move || page.desk.document.read().work.file_for(&parameter.read_value().name).cloned());
    let has_file = part(move || file.read().is_some());
    let control = move || {
        let has_file = has_file.get();
        anew(untrack(|| if has_file { attachment(page, parameter, file) } else { value(page, parameter) }))
    };
    let chooser = is_array.then(|| chooser("File…", format!("File for {name}"), false));
    view! {
        <div class="parameter" data-parameter=is_array.then(|| name.clone())>
            <span><label for=field_id(&name)>{name.clone()}</label>" "{span("type", type_name)}</span>
            {block("control", [live(control)].into_iter().chain(chooser))}
        </div>
    }
    .into_any()
}

fn value(page: Page, parameter: StoredValue<Parameter>) -> AnyView {
    let Parameter { name, type_name, default, .. } = parameter.get_value();
    let typed = part(move || parameter.read_value().typed(&page.desk.document.read().work).map(String::from));
    let derived =
        part(move || page.derived.get().ok()?.into_iter().find(|own| own.parameter == parameter.read_value().name));
    let text = move || {
        typed.get().or(derived.get().map(|own| own.value.to_string())).unwrap_or_else(|| parameter.get_value().default)
    };
    let set = move |text: String| {
        let parameter = parameter.get_value();
        // With a file, a dimension's own default is a choice too.
        let is_usual =
            text.trim().is_empty() || text.trim() == parameter.default && page.data.files.read_untracked().is_empty();
        page.desk.edit(|work| work.set_value(&parameter, (!is_usual).then(|| text.trim().into())));
    };
    let finish = move || page.ask_for(Action::TakeUpArguments);
    let set_and_finish = move |text| {
        set(text);
        finish();
    };
    let mark = move || {
        let Parameter { name, default, .. } = parameter.get_value();
        let reset = link("Reset").label(format!("Reset {name} to {default}")).does(move || {
            set_and_finish(String::new());
            bridge::focus(&field_id(&name));
        });
        match derived.get() {
            Some(Derived { file, .. }) => Some(span("faint", format!("from {file}"))),
            None => (typed.read().is_some() && !default.is_empty()).then(|| all([span("tag", "changed"), reset])),
        }
    };
    if type_name == "bool" && ["", "false", "true"].contains(&untrack(text).as_str()) {
        let toggle = move |event| set_and_finish(event_target_checked(&event).to_string());
        return view! { <input type="checkbox" id=field_id(&name) prop:checked=move || text() == "true" on:change=toggle />{live(mark)} }
            .into_any();
    }
    let number = |text: &str| text.replace('_', "").parse::<f64>().ok().filter(|number| number.is_finite());
    let slider = number(&default).map(|usual| {
        let [least, greatest] = match type_name.as_str() {
            "bool" => [0.0, 1.0],
            "u8" => [0.0, 255.0],
            "i8" => [-128.0, 127.0],
            "u16" => [0.0, 65_535.0],
            "i16" => [-32_768.0, 32_767.0],
            _ => [f64::MIN, f64::MAX],
        };
        let reach = if usual == 0.0 { 1.0 } else { (2.0 * usual).clamp(least, greatest) };
        let step = if type_name.starts_with('f') { (reach.abs() / 200.0).to_string() } else { "1".into() };
        view! {
            <input
                type="range"
                aria-label=format!("Slider for {name}")
                min=reach.min(0.0).to_string()
                max=reach.max(0.0).to_string()
                step=step
                prop:value=move || number(&text()).unwrap_or(usual)
                on:input=move |event| set_and_finish(event_target_value(&event))
            />
        }
    });
    let field = Field {
        id: field_id(&name),
        class: "",
        label: name,
        placeholder: if default.is_empty() { "a value is needed".into() } else { default },
        text: Box::new(text),
        on_key: Box::new(set),
        // The `1` on the way to `1e-3` could wreck a simulation.
        on_finish: Box::new(finish),
    };
    all([field.view(), slider.into_any(), live(mark)])
}

fn remove(page: Page, name: String) -> AnyView {
    link("Remove").does(move || {
        page.desk.edit(|work| work.argument(&name).file = None);
        bridge::focus(&field_id(&name));
    })
}

fn attachment(page: Page, parameter: StoredValue<Parameter>, file: Memo<Option<Attachment>>) -> AnyView {
    let name = parameter.get_value().name;
    let about = move || {
        let file = file.get()?;
        let work = &page.desk.document.read_untracked().work;
        Some(
            match page
                .data
                .array(&file)
                .and_then(|array| array_for(work, &parameter.read_value().name, &|_| array.clone()))
            {
                None => span("", format!("Reading {}…", file.name)),
                Some(Ok(array)) => {
                    let Parameter { dimensions, numbers, .. } = parameter.get_value();
                    let has_channels =
                        file.is_image() && array.0.shape().len() == 3 && dimensions.len() == 2 && numbers == 1;
                    let doubt =
                        has_channels.then(|| span("bad", " Its #[input] has one number for each pixel, as grey has."));
                    all([span("", format!("{}: {}", file.name, describe(&array.0)))].into_iter().chain(doubt))
                }
                Some(Err(Obstacle::Unreadable { cause, .. })) => span("bad", cause),
                Some(Err(obstacle)) => span("bad", obstacle.to_string()),
            },
        )
    };
    let choose = move |part: String| {
        let name = parameter.get_value().name;
        page.desk.edit(|work| work.argument(&name).file.iter_mut().for_each(|file| file.part = part.trim().into()))
    };
    let is_image = file.read().as_ref().is_some_and(Attachment::is_image);
    let part = Field {
        id: field_id(&name),
        class: "part",
        label: name.clone(),
        placeholder: if is_image { "grey, rgb or rgba" } else { "columns, as x,y or 2,3" }.into(),
        text: Box::new(move || file.get().map(|file| file.part).unwrap_or_default()),
        on_key: Box::new(choose),
        on_finish: Box::new(move || page.ask_for(Action::TakeUpArguments)),
    };
    view! { <span class="upload" role="status">{live(about)}</span>{part.view()}{remove(page, name)} }.into_any()
}

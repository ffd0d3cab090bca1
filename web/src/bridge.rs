//! What `ts/page.ts` and `ts/worker.ts` offer.

use js_sys::Uint8Array;
use serde::Serialize;
use wasm_bindgen::convert::FromWasmAbi;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Editor;

    #[wasm_bindgen(js_namespace = squallBridge, js_name = createEditor)]
    pub fn create_editor(parent: &JsValue, on_change: JsValue, on_point: JsValue) -> Editor;
    #[wasm_bindgen(method)]
    pub fn forget(this: &Editor);
    #[wasm_bindgen(method)]
    pub fn show(this: &Editor, path: &str, text: &str);
    #[wasm_bindgen(method)]
    pub fn underline(this: &Editor, json: &str);
    #[wasm_bindgen(method)]
    pub fn teach(this: &Editor, json: &str);
    #[wasm_bindgen(method)]
    pub fn replace(this: &Editor, from: usize, to: usize, text: &str);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, position: usize, text: &str);
    #[wasm_bindgen(method)]
    pub fn light(this: &Editor, lines: &[usize], scroll: bool);

    #[derive(Clone)]
    pub type Listing;

    #[wasm_bindgen(js_namespace = squallBridge, js_name = createListing)]
    pub fn create_listing(parent: &JsValue, language: &str, on_point: JsValue) -> Listing;
    #[wasm_bindgen(method)]
    pub fn show(this: &Listing, text: &str, previous: Option<&str>);
    #[wasm_bindgen(method)]
    pub fn light(this: &Listing, lines: &[usize], scroll: bool);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Listing);

    #[derive(Clone)]
    pub type Plot;

    #[wasm_bindgen(js_namespace = squallBridge, js_name = createPlot)]
    pub fn create_plot(parent: &JsValue, label: &str, on_zoom: JsValue) -> Plot;
    #[wasm_bindgen(method)]
    pub fn draw(this: &Plot, json: &str);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Plot);

    #[derive(Clone)]
    pub type Canvas;

    #[wasm_bindgen(js_namespace = squallBridge, js_name = createCanvas)]
    pub fn create_canvas(
        parent: &JsValue,
        label: &str,
        on_room: JsValue,
        on_point: JsValue,
        on_click: JsValue,
    ) -> Canvas;
    #[wasm_bindgen(method)]
    pub fn paint(this: &Canvas, rgba: &[u8], width: usize, shown_width: f64, shown_height: f64);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Canvas);

    #[derive(Clone)]
    pub type Channel;

    #[wasm_bindgen(js_namespace = squallBridge, js_name = createChannel)]
    pub fn create_channel(script: &str, on_reply: JsValue, on_crash: JsValue) -> Channel;
    #[wasm_bindgen(method, js_name = send)]
    fn send_bytes(this: &Channel, request: Vec<u8>);
    #[wasm_bindgen(method)]
    pub fn stop(this: &Channel);

    #[wasm_bindgen(js_namespace = squallBridge)]
    pub fn download(name: &str, contents: Vec<u8>);
    #[wasm_bindgen(js_namespace = squallBridge, catch)]
    pub async fn copy(text: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(js_namespace = squallBridge, js_name = onFiles)]
    pub fn on_files(receive: JsValue);
    #[wasm_bindgen(js_namespace = squallBridge, js_name = bringIntoSight)]
    pub fn bring_into_sight(selector: &str);
    #[wasm_bindgen(js_namespace = squallBridge)]
    pub fn focus(id: &str);

    #[wasm_bindgen(js_namespace = squallBridge, js_name = storeFile, catch)]
    pub async fn store_file(id: &str, contents: Vec<u8>) -> Result<(), JsValue>;
    /// `undefined` if there is none.
    #[wasm_bindgen(js_namespace = squallBridge, js_name = storedFile)]
    pub async fn stored_file(id: &str) -> JsValue;
    #[wasm_bindgen(js_namespace = squallBridge, js_name = dropUnusedFiles)]
    pub fn drop_unused_files(is_used: JsValue);

    #[wasm_bindgen(js_namespace = squallBridge, js_name = callServer, catch)]
    pub async fn call_server(token: &str, request: Vec<u8>) -> Result<Uint8Array, JsValue>;
    #[wasm_bindgen(js_namespace = squallBridge, js_name = fetchSample, catch)]
    pub async fn fetch_sample(name: &str) -> Result<Uint8Array, JsValue>;
}

impl Channel {
    pub fn send(&self, request: &impl Serialize) {
        self.send_bytes(squall_runner::wire::encode(request));
    }
}

/// A function for JavaScript to keep.
pub fn callback<T: FromWasmAbi + 'static>(call: impl Fn(T) + 'static) -> JsValue {
    Closure::<dyn Fn(T)>::new(call).into_js_value()
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

/// What JavaScript threw.
pub fn message(error: JsValue) -> String {
    error.unchecked_into::<js_sys::Error>().message().into()
}

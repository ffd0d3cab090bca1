//! Any link is refused, or opens as a document that survives being shared again.
#![no_main]

use base64::Engine;
use squall_runner::document::Document;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Mutations of a link hardly ever pass its checksum, so the bytes are also tried as what it holds.
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(bytes, 0);
    let wrapped = [bytes, &packed].map(|own| base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(own));
    for text in wrapped.iter().map(String::as_str).chain(str::from_utf8(bytes)) {
        if let Some(Ok(document)) = Document::from_fragment(&format!("work={text}")) {
            assert_eq!(Document::from_fragment(&document.to_fragment().expect("it is small")), Some(Ok(document)));
        }
    }
});

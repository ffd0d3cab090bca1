//! Each line of the files read here has a link, made with Python's zlib, and the same document as a browser saves it.

use serde_json::{Value, json};
use squall_runner::document::Document;
use squall_runner::sources::ROOT;
use squall_runner::stored::StoredError;

fn opened(line: &str) -> (Document, Value) {
    let (link, saved) = line.split_once(' ').unwrap();
    let document = Document::from_json(saved.as_bytes()).unwrap();
    assert_eq!(Document::from_fragment(link), Some(Ok(document.clone())));
    assert_eq!(Document::from_fragment(&document.to_fragment().unwrap()), Some(Ok(document.clone())));
    (document, serde_json::from_str(saved).unwrap())
}

#[test]
fn the_links_and_drafts_of_the_first_format_open_whole() {
    for line in include_str!("../../../../tests/compatibility/links.txt").lines() {
        let (Document { title, work, devices, .. }, fields) = opened(line);
        let inputs = work.arguments.iter().map(|(name, own)| (name, own.values[0].text.clone()));
        let found = json!([title, work.sources.text(ROOT), work.entry, inputs.collect::<Value>(), devices]);
        assert_eq!(found, json!(["title", "source", "entry", "inputs", "devices"].map(|name| &fields[name])));
    }
}

#[test]
fn those_of_the_second_format_open_whole() {
    for line in include_str!("../../../../tests/compatibility/links-2.txt").lines() {
        let (document, fields) = opened(line);
        assert_eq!(serde_json::from_str::<Value>(&document.to_json()).unwrap(), fields);
    }
}

#[test]
fn a_bad_link_is_refused() {
    let link = Document::new("", "fn f() {}").to_fragment().unwrap();
    assert!((5..link.len()).all(|end| Document::from_fragment(&link[..end]) == Some(Err(StoredError::Damaged))));
    assert_eq!(Document::from_json(br#"{"format": 3}"#), Err(StoredError::Newer));
    assert_eq!(Document::new("", &" ".repeat(1 << 20)).to_fragment(), Err(StoredError::TooLarge));
    assert_eq!(Document::from_fragment("section"), None);
}

// Characters and text, as far as they need no tables.

macro_rules! ascii {
    ($($ty:ident)*) => {$(
        impl $ty {
            pub fn is_ascii(&self) -> bool { (*self as u32) < 128 }
            pub fn is_ascii_digit(&self) -> bool { matches!(*self as u32, 0x30..=0x39) }
            pub fn is_ascii_uppercase(&self) -> bool { matches!(*self as u32, 0x41..=0x5a) }
            pub fn is_ascii_lowercase(&self) -> bool { matches!(*self as u32, 0x61..=0x7a) }
            pub fn is_ascii_alphabetic(&self) -> bool { self.is_ascii_lowercase() | self.is_ascii_uppercase() }
            pub fn is_ascii_alphanumeric(&self) -> bool { self.is_ascii_alphabetic() | self.is_ascii_digit() }
            pub fn is_ascii_hexdigit(&self) -> bool {
                self.is_ascii_digit() | matches!(*self as u32 | 0x20, 0x61..=0x66)
            }
            pub fn is_ascii_whitespace(&self) -> bool { matches!(*self as u32, 9 | 10 | 12 | 13 | 32) }
            pub fn is_ascii_control(&self) -> bool { matches!(*self as u32, 0..=31 | 127) }
            pub fn is_ascii_graphic(&self) -> bool { matches!(*self as u32, 33..=126) }
            pub fn is_ascii_punctuation(&self) -> bool { self.is_ascii_graphic() & !self.is_ascii_alphanumeric() }
            pub fn to_ascii_lowercase(&self) -> $ty {
                if self.is_ascii_uppercase() { (*self as u8 + 32) as $ty } else { *self }
            }
            pub fn to_ascii_uppercase(&self) -> $ty {
                if self.is_ascii_lowercase() { (*self as u8 - 32) as $ty } else { *self }
            }
            pub fn make_ascii_lowercase(&mut self) { *self = self.to_ascii_lowercase() }
            pub fn make_ascii_uppercase(&mut self) { *self = self.to_ascii_uppercase() }
            pub fn eq_ignore_ascii_case(&self, other: &$ty) -> bool {
                self.to_ascii_lowercase() == other.to_ascii_lowercase()
            }
        }
    )*};
}

ascii!(u8 char);

impl [u8] {
    pub fn is_ascii(&self) -> bool {
        self.iter().all(u8::is_ascii)
    }
    pub fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_lowercase)
    }
    pub fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_uppercase)
    }
    pub fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }

    pub fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    pub fn trim_ascii_start(&self) -> &[u8] {
        let start = self.iter().position(|byte| !byte.is_ascii_whitespace()).unwrap_or(self.len());
        piece(self, start, self.len() - start)
    }

    pub fn trim_ascii_end(&self) -> &[u8] {
        piece(self, 0, self.iter().rposition(|byte| !byte.is_ascii_whitespace()).map_or(0, |last| last + 1))
    }
}

impl char {
    pub fn from_u32(code: u32) -> Option<char> {
        matches!(code, 0..0xd800 | 0xe000..0x11_0000).then_some(code as char)
    }
    pub fn len_utf8(self) -> usize {
        1 + (self >= '\u{80}') as usize + (self >= '\u{800}') as usize + (self > '\u{ffff}') as usize
    }

    pub fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "a radix must be at most 36, not {radix}");
        (digit < radix).then_some((if digit < 10 { 0x30 + digit } else { 0x61 + digit - 10 }) as char)
    }

    pub fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    pub fn to_digit(self, radix: u32) -> Option<u32> {
        assert!((2..=36).contains(&radix), "a radix must be from 2 to 36, not {radix}");
        let digit = if self.is_ascii_digit() { self as u32 - 0x30 } else { (self as u32 | 0x20) - 0x61 + 10 };
        (self.is_ascii_alphanumeric() & (digit < radix)).then_some(digit)
    }
}

impl str {
    pub fn as_bytes(&self) -> &[u8] {
        builtin!(Reinterpret, self)
    }
    pub fn bytes(&self) -> Copied<Iter<u8>> {
        self.as_bytes().iter().copied()
    }
    pub fn chars(&self) -> Chars {
        Chars(self.as_bytes())
    }
    pub fn len(&self) -> usize {
        self.as_bytes().len()
    }
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
    pub fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }
    pub fn eq_ignore_ascii_case(&self, other: &str) -> bool {
        self.as_bytes().eq_ignore_ascii_case(other.as_bytes())
    }
}

impl PartialEq for str {
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}
impl Eq for str {}

/// With the bytes that are left.
#[derive(Clone)]
pub struct Chars(&[u8]);

/// The character that these bytes encode in UTF-8.
fn decoded(bytes: &[u8]) -> char {
    let first = *element(bytes, 0) as u32 & if bytes.len() == 1 { 0x7f } else { 0x7f >> bytes.len() };
    bytes.iter().skip(1).fold(first, |code, byte| code << 6 | *byte as u32 & 0x3f) as char
}

impl Iterator for Chars {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        let (encoded, rest) = self.0.split_at(self.0.first()?.leading_ones().max(1) as usize);
        self.0 = rest;
        Some(decoded(encoded))
    }
}

impl DoubleEndedIterator for Chars {
    fn next_back(&mut self) -> Option<char> {
        let (rest, encoded) = self.0.split_at(self.0.iter().rposition(|byte| *byte & 0xc0 != 0x80)?);
        self.0 = rest;
        Some(decoded(encoded))
    }
}

//! Data files: as people save them, and broken. `tests/outside/files.py` exchanges the binary ones with NumPy and its kin.

use squall::files::{decode, encode};
use squall::{DType, Error, Tensor};

fn read(name: &str, text: &str, part: Option<&str>) -> Result<(Vec<usize>, Vec<f64>), String> {
    decode(name, text.as_bytes(), part)
        .map(|tensor| (tensor.shape().to_vec(), tensor.values().collect()))
        .map_err(|error| error.to_string())
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    for text in [
        "1.5,-2\n3,4000\n",
        "\u{feff}x,y\r\n1.5,-2\r\n\r\n3,4e3\r\n,\r\n",
        "Run 7 of 2024\n\nx (Å),y\n\"1.5\",\"-2\"\n3, 4000",
        "sep=;\nMessung;;\nx;y;\n1,5;−2;\n3;4000,0;\n",
        "x\ty\r1,5\t-2\r3\t4000\r",
        "# made by a script\n# x y\n  1.5   -2\n  3.0D+00   4000\n# the end\n",
        ",x,y\n0,1.5,-2\n1,3,4000\n",
        ",0,1\n0,1.5,-2\n1,3,4000\n",
        "Title\n\"\"\nx,y\n1.5,-2\n\"\"\n3,4000\n",
        "# at 0.5 K\n# 1.5um 2.5um\n1.5 -2\n3 4000\n",
        "\"1,5\",-2\n3,4000\n",
        "1.5 -2 # first, of 2\n3\t4000#second\n",
        "1.5,-2 # first, of 2\n3,4000\n",
        "Title,\n,\n1.5,-2\n#2,7\n#x,y\n3,4000\n",
        "Time (s)  x\n1.5  -2\n3  4000\n",
        "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 3 4000\n",
        "\"x\nin \"\"m\"\"\",2theta\n1.5,-2\n3,4000\n",
        "My run\n\nx y\n1,5 -2\n3 4000\n",
    ] {
        assert_eq!(read("t.csv", text, None), Ok((vec![2, 2], vec![1.5, -2.0, 3.0, 4000.0])), "{text:?}");
    }
    let utf16: Vec<u8> = "\u{feff}x\n1\n2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(decode("t.txt", &utf16, None).unwrap().as_slice(), Some(&[1_i64, 2][..]));
    assert_eq!(decode("t.csv", b"18446744073709551615\n1", None).unwrap().as_slice(), Some(&[u64::MAX, 1][..]));
    assert_eq!(
        read("t.csv", "name,x,note,y\nH2O,1,,2\nCO2,3,dry,4\n", Some("y, x")),
        Ok((vec![2, 2], vec![2.0, 1.0, 4.0, 3.0]))
    );
}

#[test]
fn a_column_is_the_one_under_its_heading_or_is_refused() {
    for text in [
        "\"Time (s)\"  x  y\n0.1  10  20\n0.2  11  21\n",
        "# t x\n0.1 10\n0.2 11\n",
        "\"x\" \"y\"\n\"1\" 10 20\n\"2\" 11 21\n",
        "x,note\n10,\"two\nlines\"\n11,dry; 5\" deep\n",
        "Run 7\n\nx;note\n10\n11;dry, 2 days\n",
    ] {
        assert_eq!(read("t.dat", text, Some("x")), Ok((vec![2], vec![10.0, 11.0])), "{text:?}");
    }
    for (text, complaint) in [
        ("Time (s)  x  y\n0.1  10  20\n", "line 2 has 3 cells, and line 1 has 4; put quotes"),
        ("x,note\n1,ok\n2,\"5 inch\n3,ok\n4,ok\n", "line 3 has a quote"),
        ("x,note\r\n1,ok\r\n\r\n2,\"5 inch\r\n3,\"6 inch\r\n4,ok\r\n", "line 4 has a quote"),
        ("X,y\n1,2\n", "line 1 has `X`, and capitals count"),
        ("x,y,x\n1,2,3\n", "the heading `x` 2 times"),
        ("id,x\n#1,10\n2,11\n", "line 2 may be a row or a comment"),
    ] {
        let error = read("t.dat", text, Some("x")).unwrap_err();
        assert!(error.contains(complaint), "{text:?}: {error}");
    }
}

#[test]
fn a_column_is_picked_by_its_number_unless_that_could_be_a_heading() {
    let picked = |text, part| read("t.csv", text, Some(part)).map(|(_, numbers)| numbers);
    assert_eq!(picked("name,x,y\nC,1.5,2\nH,3,4\n", "3,2"), Ok(vec![2.0, 1.5, 4.0, 3.0]));
    assert_eq!(picked("7,8\n1,2\n3,4\n", "2"), Ok(vec![8.0, 2.0, 4.0]));
    assert_eq!(picked("name,x,note\nA,1.5,\nB,2.5,\nC,3.5,hi\n", "2"), Ok(vec![1.5, 2.5, 3.5]));
    assert_eq!(picked("2\nsome water\nO 0 0 0.1\nH 0 1 2\n", "2,3,4"), Ok(vec![0.0, 0.0, 0.1, 0.0, 1.0, 2.0]));
    assert_eq!(picked("2020,2021\n1,2\n", "2021"), Ok(vec![2.0]));
    assert_eq!(picked(",0,1\n0,5,6\n1,7,8\n", "1"), Ok(vec![6.0, 8.0]));
    assert_eq!(picked("2,1\n5,6\n", "@2"), Ok(vec![1.0, 6.0]));
    assert_eq!(picked("2,1\n5,6\n", "\"2\""), Ok(vec![5.0]));
    for (text, part, said) in [
        ("2,1\n5,6\n", "2", "line 1 may hold headings"),
        ("t,x\n0,1.5\n1,2.5\n", "0", "no column 0; they count from 1"),
        ("a,b,c\n7,8,9\n3,0,1\n4,5,6\n", "0,1", "no column 0"),
        ("country,2019,2020\nFR,1.5,2.5\n", "2,3", "line 1 may hold headings"),
        ("# 3 columns follow\n10 20 30\n11 21 31\n", "3", "line 1 may hold headings"),
        ("A,1.5\nB,2.5\nC,3.5,late,check\n", "2", "line 3 has 4 cells"),
        ("x,y\n5,6\n", "3", "no column 3; they count from 1 to 2"),
        ("x,y\n5,6\n", "z", "its headings are `x`, `y`"),
        ("name,x\nC,6\n", "1", "its headings are `name`, `x`"),
    ] {
        assert!(picked(text, part).unwrap_err().contains(said), "{text} {part}");
    }
}

#[test]
fn large_integers_keep_every_digit() -> Result<(), Error> {
    const ODD: u64 = (1 << 53) + 1;
    let banner = "%%MatrixMarket matrix array";
    for (name, text) in [
        ("t.csv", format!("{ODD}\n2.0\n")),
        ("t.csv", format!("{ODD}.00\n2e0\n")),
        ("t.csv", "9.007199254740993e+15\n2\n".into()),
        ("t.mtx", format!("{banner} unsigned-integer general\n2 1\n{ODD}\n2\n")),
        ("t.mtx", format!("{banner} real general\n2 1\n{ODD}\n2.0\n")),
    ] {
        assert_eq!(decode(name, text.as_bytes(), None)?.to_vec::<u64>()?, [ODD, 2], "{text}");
    }
    assert!(decode("t.csv", b"-9223372036854775809", None)?.convert(DType::I64).is_err());
    let greatest = Tensor::from_vec(vec![u64::MAX, ODD], &[1, 2])?;
    for name in ["t.csv", "t.mtx"] {
        assert_eq!(decode(name, &encode(name, &[("", &greatest)])?, None)?.to_vec::<u64>()?, [u64::MAX, ODD]);
    }
    Ok(())
}

#[test]
fn an_image_that_is_copied_as_any_type_is_the_same_image() -> Result<(), Error> {
    let images = [
        Tensor::from_vec(vec![0_u8, 1, 128, 255], &[2, 2])?,
        Tensor::from_vec(vec![0_u8, 1, 1, 0], &[2, 2])?,
        Tensor::from_vec(vec![0_u16, 257, 40_001, 65_535], &[2, 2])?,
    ];
    for image in &images {
        let file = encode("i.png", &[("", image)])?;
        for dtype in [DType::F32, DType::F64, DType::U32] {
            assert_eq!(encode("i.png", &[("", &decode("i.png", &file, Some("grey"))?.convert(dtype)?)])?, file);
        }
    }
    let saved = |values: [f32; 2]| {
        decode("i.png", &encode("i.png", &[("", &Tensor::from_vec(values.into(), &[1, 2])?)])?, None)?.to_vec::<u16>()
    };
    assert_eq!([saved([0.2, 1.01])?, saved([99.6, 260.0])?], [[51, 255], [100, 255]]);
    assert!(saved([0.5, 40_000.0]).unwrap_err().to_string().contains("white is 255"));
    Ok(())
}

#[test]
fn a_table_that_is_broken_or_could_mean_two_things_says_where() {
    for (text, complaint) in [
        ("x,y\n1,2\n\n3\n", "line 4 has 1 cells"),
        ("x,y\n1,2\n3,four\n", "line 3, column 2: `four`"),
        ("x,y\n1,two\n3,4\n", "line 2, column 2: `two`"),
        ("x,y,z\n1,,2\n3,4,5\n", "line 2, column 2"),
        ("x,y,z\n1,2,\n3,4,\n", "line 2, column 3"),
        ("q\n-0.8\n\"\"\n0.4\n", "line 3, column 1"),
        ("q\n\"\"\n0.4\n", "line 2, column 1"),
        ("q\n-0.8O\n0.4\n", "line 2, column 1"),
        ("conc\nBDL\nBDL\n1.5\n2\n", "line 2 has no number"),
        ("1,2,outlier\n3,4\n", "line 1, column 3"),
        ("x y\n1 1.5 2\n2 3.5 4\n", "may be a label"),
        ("1,2\n3,4\n5\n", "line 3 has 1 cells"),
        ("1\n#N/A\n3\n", "line 2, column 1"),
        ("1\n1e400\n", "line 2, column 1"),
        ("q\nn.d.\n0.4\n", "line 2, column 1"),
        ("********\n0.4\n", "line 1, column 1"),
        ("NA\n1\n", "line 1, column 1"),
        ("a,1\nb,2\n", "pick the columns"),
        ("height\n1,5\n2,25\n", "decimal comma"),
        ("x\ty\n1,234\t5\n", "a fraction or thousands"),
        ("1.5;2,5\n", "both"),
        ("1.0 1.#INF00\n2.0 3.0\n", "line 1, column 2"),
        ("a;b\n1;2\n#NV;5\n3;4\n", "line 3 may be a row or a comment"),
        ("a,b\n########,5\n3,4\n", "line 2 may be a row or a comment"),
        ("a\n1\n#SPILL!\n3\n", "line 3 may be a row or a comment"),
        ("a,b\n1,#SPILL!\n", "line 2, column 2"),
        ("a,b\n1,2\n,\n3,4\n", "line 3 has only empty cells"),
        ("Sample ID\tMass\n1 234\t2\n5 678\t3\n", "line 2, column 1"),
        ("0x10 0x20\n3 4\n", "line 1, column 1"),
        ("words\n", "no numbers"),
    ] {
        let error = read("t.csv", text, None).unwrap_err();
        assert!(error.starts_with("cannot read t.csv: ") && error.contains(complaint), "{text:?}: {error}");
    }
}

#[test]
fn a_sparse_matrix_comes_dense_or_as_csr() {
    let text = "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n3 3 2\n3 1 5\n2 2 -1.5\n";
    let parts =
        [None, Some("offsets"), Some("columns"), Some("values")].map(|part| read("m.mtx", text, part).unwrap().1);
    assert_eq!(
        parts,
        [
            &[0.0, 0.0, 5.0, 0.0, -1.5, 0.0, 5.0, 0.0, 0.0][..],
            &[0.0, 1.0, 2.0, 3.0],
            &[2.0, 1.0, 0.0],
            &[5.0, -1.5, 5.0]
        ]
    );
    assert_eq!(read("m.mtx", &text.replace('\n', "\r"), None), read("m.mtx", text, None));
    for (from, to, complaint) in [
        ("3 1 5", "4 1 5", "line 4"),
        ("3 3 2", "3 3 4000000000", "promises"),
        ("3 3", "99999 99999", "over the limit"),
    ] {
        assert!(read("m.mtx", &text.replace(from, to), None).unwrap_err().contains(complaint));
    }
}

#[test]
fn every_format_reads_what_it_wrote_and_refuses_it_cut_short() -> Result<(), Error> {
    let tensor = Tensor::from_vec(vec![0_u8, 50, 100, 150, 200, 250], &[2, 3])?;
    for name in ["t.npy", "t.npz", "t.safetensors", "t.png", "t.jpg", "t.mtx", "t.csv", "t.tsv", "t.txt"] {
        let file = encode(name, &[("t", &tensor)])?;
        let back = decode(name, &file, None)?;
        let slack = if name == "t.jpg" { 25.0 } else { 0.0 };
        assert!(
            back.shape() == [2, 3] && back.values().zip(tensor.values()).all(|(a, b)| (a - b).abs() <= slack),
            "{name}: {back}"
        );
        // A PNG's last 12 bytes only mark its end, and a text cut within its last lines may still be whole.
        let is_text = name.ends_with("sv") || name.ends_with("xt");
        let mut lengths = 0..if is_text { 0 } else { file.len() - 20 };
        assert!(
            lengths
                .all(|length| decode(name, &file[..length], None).is_err_and(|error| error.to_string().contains(name))),
            "{name}"
        );
        // Damage anywhere may or may not be noticed, but must not panic.
        for position in 0..file.len() {
            decode(name, &[&file[..position], &[!file[position]], &file[position + 1..]].concat(), None).ok();
        }
    }
    Ok(())
}

#[test]
fn npy_files_are_read_in_any_order_and_a_false_promise_takes_no_memory() -> Result<(), Error> {
    // What NumPy saves for `np.asfortranarray([[1, 2, 3], [4, 5, 6]], dtype=">i2")`.
    let file = |shape| {
        let header = format!("{:117}\n", format!("{{'descr': '>i2', 'fortran_order': True, 'shape': {shape}, }}"));
        [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6]].concat()
    };
    let tensor = Tensor::from_npy(&file("(2, 3)"))?;
    assert!(
        tensor.dtype() == DType::I16
            && tensor.shape() == [2, 3]
            && tensor.as_slice::<i16>() == Some(&[1, 2, 3, 4, 5, 6])
    );
    assert_eq!(Tensor::from_npy(&file("(2L, 3L)"))?.bytes(), tensor.bytes(), "as Python 2 wrote it");
    assert!(Tensor::from_npy(&file("(2000000000, 2)")).unwrap_err().to_string().contains("promises"));
    Ok(())
}

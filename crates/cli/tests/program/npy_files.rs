//! Reading and writing `.npy` files.

use bytemuck::cast_slice;

use crate::folder::{Folder, header, npy, with_header};

#[test]
fn every_layout_loads() {
    let file =
        |version, descr, order, shape, data: &[u8]| with_header(version, &header(descr, order, shape), data);
    Folder::empty()
        .with("columns", &file(1, "<i4", "True", "(2, 3)", cast_slice(&[1, 4, 2, 5, 3, 6])))
        .with("big", &file(2, ">f8", "False", "(1,)", &1.5_f64.to_be_bytes()))
        .with("half", &file(3, ">f2", "False", "(2,)", &[0x3c, 0, 0xc0, 0]))
        .with(
            "pairs",
            &file(
                1,
                ">c8",
                "True",
                "(2, 2)",
                cast_slice(&[1, 2, 3, 4, 5, 6, 7, 8].map(|x| (x as f32).to_be_bytes())),
            ),
        )
        .with("scalar", &npy("<u8", "()", &[u64::MAX]))
        .with("nothing", &npy::<f32>("<f4", "(0, 3)", &[]))
        .with("flags", &npy("|b1", "(3,)", &[0_u8, 1, 2]))
        .with("old", &with_header(1, r#"{"shape":(1L,),"fortran_order":False,"descr":"<i2"}"#, &[0xfe, 0xff]))
        .expect(&[
            ("columns", "int32 [2,3] [1,2,3,4,5,6]"),
            ("sum(columns, 1)", "int64 [2] [6,15]"),
            ("big", "float64 [1] [1.5]"),
            ("half", "float16 [2] [1.0,-2.0]"),
            ("pairs", "complex64 [2,2] [[1.0,2.0],[5.0,6.0],[3.0,4.0],[7.0,8.0]]"),
            ("scalar", "uint64 [] [18446744073709551615]"),
            ("nothing", "float32 [0,3] []"),
            ("flags", "bool [3] [false,true,true]"),
            ("old", "int16 [1] [-2]"),
        ]);
}

#[test]
fn output_is_what_numpy_saves() {
    let folder = Folder::stocked();
    for (formula, expected) in [
        ("m.T", npy("<i4", "(3, 2)", &[1, 4, 5, 2, 3, 6])),
        ("sum(d)", npy("<f8", "()", &[-2.5_f64])),
        ("d + 2j", npy("<c16", "(2,)", &[1.5_f64, 2.0, -4.0, 2.0])),
        ("(v + 1j)[v > 3]", npy("<c8", "(1,)", &[3.5_f32, 1.0])),
        ("~b", npy("|b1", "(3,)", &[0_u8, 1, 0])),
        ("v[:0]", npy::<f32>("<f4", "(0,)", &[])),
    ] {
        assert_eq!(folder.eval(&[formula, "-o", "out.npy"]).text(), "");
        assert_eq!(folder.read("out.npy"), expected, "{formula}");
    }
}

#[test]
fn output_may_replace_an_input() {
    let folder = Folder::empty().with("u", &npy("|u1", "(3,)", &[1_u8, 2, 3]));
    assert_eq!(folder.eval(&["u[::-1]", "-o", "u.npy", "--json"]).rows()[0]["dtype"], "uint8");
    assert_eq!(folder.read("u.npy"), npy("|u1", "(3,)", &[3_u8, 2, 1]));
    assert_eq!(folder.file_count(), 1);
}

#[test]
fn a_failure_leaves_the_output_alone() {
    let folder = Folder::stocked();
    let (before, files) = (folder.read("v.npy"), folder.file_count());
    for output in ["v.npy", "new.npy"] {
        folder.eval(&["v + d", "-o", output]).fails(1, "do not broadcast");
        folder.eval(&["v", "--device", "no such adapter", "-o", output]).fails(1, "no such adapter");
    }
    assert_eq!((folder.read("v.npy"), folder.file_count()), (before, files));
}

#[cfg(unix)]
#[test]
fn pipes_work() {
    let (folder, arguments) = (Folder::empty(), ["eval", "sum(p)", "p=/dev/stdin", "-o", "/dev/stdout"]);
    let file = npy("<i4", "(50000,)", &vec![3; 50_000]);
    assert_eq!(folder.piped(&arguments, &file).0.stdout, npy("<i8", "()", &[150_000_i64]));
    folder.piped(&arguments, &file[..100_000]).fails(1, "truncated");
    folder.run(&["eval", "p", "p=/dev/zero"]).fails(1, "not a .npy file");
}

#[cfg(unix)]
#[test]
fn a_link_to_nothing_is_written_through() {
    let folder = Folder::stocked();
    std::os::unix::fs::symlink("made.npy", folder.path("link.npy")).unwrap();
    folder.eval(&["v", "-o", "link.npy"]).text();
    assert!(folder.path("link.npy").is_symlink() && folder.read("made.npy") == folder.read("v.npy"));
}

#[test]
fn a_header_is_read_as_numpy_reads_it() {
    let twice = "{'descr': '<i4', 'descr': '<f4', 'fortran_order': False, 'shape': (1,)}";
    let folder = Folder::empty()
        .with("a", &npy("float32", "(1,)", &[1.5_f32]))
        .with("b", &npy(">f", "(1,)", &1.5_f32.to_be_bytes()))
        .with("c", &npy("?", "(1,)", &[1_u8]))
        .with("d", &npy("B", "(1,)", &[200_u8]))
        .with("g", &with_header(1, twice, &1.5_f32.to_le_bytes()));
    let one = "float32 [1] [1.5]";
    folder.expect_on(
        "cpu",
        &[("a", one), ("b", one), ("c", "bool [1] [true]"), ("d", "uint8 [1] [200]"), ("g", one)],
    );
}

#[test]
fn broken_files_are_named() {
    let whole = npy("<f4", "(3,)", &[0.0_f32; 3]);
    let empty = |descr, shape| npy::<u8>(descr, shape, &[]);
    for (bytes, cause) in [
        (vec![], "it is empty"),
        (b"1,2,3\n".to_vec(), "not a .npy file"),
        (b"PK\x03\x04".to_vec(), "such as .npz"),
        (whole[..4].to_vec(), "ends inside its header"),
        (whole[..50].to_vec(), "ends inside its header"),
        (whole[..139].to_vec(), "needs 12 bytes of data, and it has 11"),
        (with_header(4, "{}", &[]), "format version 4.0"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "header claims 4294967295 bytes"),
        (with_header(1, "{'descr': '<f4'}", &[]), "lacks descr, fortran_order or shape"),
        (with_header(1, "{'descr': [('a', '<f4')]}", &[]), "it holds records"),
        (empty("<f4", "(-1,)"), "malformed"),
        (empty("<c32", "(0,)"), "the type \"<c32\""),
        (npy("<c8", "(2,)", &[0.0_f32; 3]), "needs 16 bytes of data"),
        (empty("<f4", "(4294967296, 4294967296)"), "too many elements"),
        (empty("<f4", "(0, 4294967296, 4294967296)"), "too many elements"),
        (empty("<f4", "(1, 1, 1, 1, 1, 1, 1, 1, 0)"), "9 dimensions"),
    ] {
        let run = Folder::empty().with("a", &bytes).eval(&["a"]);
        run.fails(1, cause);
        run.fails(1, "cannot read a.npy");
    }
}

//! The `tensorlift` command, run as a user would.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const GATHER: &str =
    "func.func @pick(%table: tensor<?x3xi16>, %ids: tensor<?x1xi8>) -> (tensor<?x3xi16>, index) {
  %rows = tensor.gather %table[%ids] gather_dims([0]) : (tensor<?x3xi16>, tensor<?x1xi8>) -> tensor<?x3xi16>
  %five = arith.constant 5 : index
  return %rows, %five : tensor<?x3xi16>, index
}
";

/// A folder that holds `GATHER` as `p.mlir`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::Builder::new().prefix("with space").tempdir().unwrap());
        folder.write("p.mlir", GATHER);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write_npy(&self, name: &str, descr: &str, order: &str, shape: &str, data: &[u8]) {
        let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
        self.write(
            name,
            [&b"\x93NUMPY\x01\x00"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes(), data]
                .concat(),
        );
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tensorlift"));
        command.args(words.split(' ')).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn succeeds(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, words: &str, status: i32, phrases: &[&str]) {
        let output = self.command(words).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{words}: {message}");
        assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{words}: {message}");
    }
}

#[test]
fn text_is_read_in_common_encodings() {
    let (folder, windows) = (Folder::new(), format!("\u{FEFF}{}", GATHER.replace('\n', "\r\n")));
    let large = windows.clone() + &"// padding\n".repeat(100_000);
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let wide = [
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        utf16(&large, u16::to_le_bytes),
    ];
    for bytes in wide.into_iter().chain([windows.into_bytes(), large.into_bytes()]) {
        folder.write("p.mlir", bytes);
        assert_eq!(folder.succeeds("run p.mlir --input iota<2x3> --input [[1]]"), "[[3, 4, 5]]\n5\n");
        folder.fails(
            "run p.mlir --input iota<2x3> --input [[-1]]",
            1,
            &["p.mlir:2:", "index -1", "dimension 0"],
        );
    }
    let piped = folder
        .command("opt -")
        .stdin(fs::File::open(folder.0.path().join("p.mlir")).unwrap())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8(piped.stdout).unwrap(), folder.succeeds("opt p.mlir"));
}

#[test]
fn arrays_are_read_in_any_order_and_written_back() {
    let folder = Folder::new();
    folder.write_npy("ids.npy", "|u1", "False", "2, 1", &[1, 0]);
    folder.write_npy("table.npy", ">u2", "True", "2, 3", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 255, 255]);
    for engine in ["native", "interpreter"] {
        let run = format!("run p.mlir --engine {engine} --input table.npy --input ids.npy");
        folder.succeeds(&format!("{run} --output rows.npy --output five.npy"));
        assert_eq!(
            folder.succeeds("run p.mlir --input rows.npy --input iota<2x1>"),
            "[[4, 5, -1],\n [1, 2, 3]]\n5\n"
        );
        let five = folder.read("five.npy");
        assert!(five.ends_with(&5_i64.to_le_bytes()) && String::from_utf8_lossy(&five).contains("'<i8'"));
    }
    folder.write("id.mlir", "func.func @f(%x: index, %y: i1) -> (index, i1) { return %x, %y : index, i1 }");
    folder.write_npy("true.npy", "|b1", "False", "", &[7]);
    assert_eq!(folder.succeeds("run id.mlir --input five.npy --input true.npy"), "5\ntrue\n");
    assert_eq!(folder.succeeds("run id.mlir --input -3 --input false"), "-3\nfalse\n");
}

#[test]
fn a_wrong_array_is_named() {
    let (folder, run) = (Folder::new(), "run p.mlir --input x.npy --input [[0]]");
    folder.fails(run, 1, &["x.npy"]);
    for (descr, shape, length, phrases) in [
        ("<f8", "1, 3", 24, &["x.npy", "f64[1, 3]", "tensor<?x3xi16>"][..]),
        ("<i2", "3,", 6, &["i16[3]", "i16[?, 3]"]),
        ("<i2", "2, 3", 11, &["cut off", "12 bytes"]),
        ("<c8", "1, 3", 24, &["<c8"]),
        ("<i2", "4294967296, 4294967296", 0, &["overflows"]),
    ] {
        folder.write_npy("x.npy", descr, "False", shape, &vec![0; length]);
        folder.fails(run, 1, phrases);
    }
    folder.write("x.npy", "1, 2, 3");
    folder.fails(run, 1, &["not a .npy file"]);
}

#[test]
fn a_failed_run_leaves_outputs_as_they_were() {
    let folder = Folder::new();
    folder.write("a.npy", "old");
    folder.fails("run p.mlir --input iota<2x3> --input [[2]] --output a.npy --output b.npy", 1, &["index 2"]);
    folder.fails(
        "run p.mlir --input iota<2x3> --input [[0]] --output a.npy --output no/b.npy",
        1,
        &["no/b.npy"],
    );
    folder.fails(
        "run p.mlir --input iota<2x3> --input [[0]] --output a.npy --output .",
        1,
        &["cannot write"],
    );
    assert_eq!((folder.read("a.npy"), fs::read_dir(&folder.0).unwrap().count()), (b"old".to_vec(), 2));
}

#[test]
fn wrong_usage_has_its_own_status() {
    let folder = Folder::new();
    for words in [
        "run",
        "opt p.mlir --passes nonesuch",
        "opt p.mlir --stage x",
        "run p.mlir --threads 0",
        "compile p.mlir",
    ] {
        folder.fails(words, 2, &["error"]);
    }
    folder.fails("run p.mlir --function other", 1, &["no function @other", "@pick"]);
    folder.fails("run p.mlir", 1, &["needs 2 --input"]);
}

#[test]
fn check_and_bench_make_up_inputs() {
    let folder = Folder::new();
    assert!(folder.succeeds("check p.mlir --seed 4").contains("matches the interpreter bit for bit"));
    let report = folder.succeeds("bench p.mlir --engine native --profile --json");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert!(report["compile_s"].as_f64() > Some(0.0) && report["native_s"].as_f64() > Some(0.0));
    assert_eq!((report.get("interpreter_s"), &report["profile"][0]["line"]), (None, &2.into()));
}

#[test]
fn opt_and_compile_print_each_form() {
    let folder = Folder::new();
    assert!(folder.succeeds("opt --help").contains("decompose-gather"));
    assert!(folder.succeeds("opt p.mlir --passes decompose-gather,cse").contains("linalg.generic"));
    assert!(!folder.succeeds("opt p.mlir --stage loops").contains("tensor<"));
    assert!(folder.succeeds("compile p.mlir --emit clif").contains("block0"));
    assert!(folder.succeeds("compile p.mlir --emit asm --target aarch64-unknown-linux-gnu").contains("ldr"));
    folder.write("two.mlir", format!("{GATHER}// -----\n{GATHER}"));
    assert_eq!(folder.succeeds("opt two.mlir --split-input-file").matches("@pick").count(), 2);
    folder.write("two.mlir", format!("{GATHER}// -----\nnonsense\n"));
    folder.fails("opt two.mlir --split-input-file", 1, &["two.mlir:7:"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    for words in ["opt p.mlir", "run p.mlir --input iota<2x3> --input [[1]]"] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = folder.command(words).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_result_that_is_declared_unsigned_stays_so() {
    let folder = Folder::new();
    folder.write("p.mlir", "func.func @f(%x: tensor<1xui8>, %y: i8) -> (tensor<1xui8>, i8) { return %x, %y : tensor<1xui8>, i8 }");
    folder.write("printed.mlir", folder.succeeds("opt p.mlir"));
    for run in ["p.mlir", "p.mlir --engine interpreter", "printed.mlir"] {
        assert_eq!(folder.succeeds(&format!("run {run} --input [200] --input 200")), "[200]\n-56\n");
    }
}

//! Compiles single ops on registers, and compares every lane with what the IR defines.

mod movement;
mod scalar_ops;

use rand::Rng;
use rand::rngs::SmallRng;
use tensorlift_codegen::{CallOptions, Code, Format, compile, emit, word_count};
use tensorlift_ir::{Builder, Elem, Func, Module, OpKind, Scalar, Type, Value};

/// A compiled function of scalars and vectors, with one result.
struct Kernel {
    code: Code,
    params: Vec<Type>,
    result: Type,
}

impl Kernel {
    fn new(params: &[Type], result: &Type, body: impl FnOnce(&mut Builder, &[Value]) -> Value) -> Self {
        let mut func = Func::new("main", params.to_vec(), vec![result.clone()]);
        let (entry, arguments) = (func.entry(), func.params().to_vec());
        let mut builder = Builder::at_end(&mut func, entry);
        let value = body(&mut builder, &arguments);
        builder.op(OpKind::Yield, &[value], &[]);
        let mut module = Module::default();
        module.push(func);
        // Only one architecture can run here, but the other must have an instruction for everything too.
        if cfg!(target_arch = "x86_64") && lane_count(result) == 3 {
            emit(&module, "main", Some("aarch64-unknown-linux-gnu"), Format::Asm).unwrap();
        }
        Self { code: compile(&module, "main").unwrap(), params: params.to_vec(), result: result.clone() }
    }

    fn call(&self, arguments: &[Vec<Scalar>]) -> Vec<Scalar> {
        let mut words = Vec::new();
        for (lanes, ty) in arguments.iter().zip(&self.params) {
            let bytes =
                lanes.iter().flat_map(|lane| lane.bits().to_le_bytes().into_iter().take(ty.elem().bytes()));
            words.extend(bytes.collect::<Vec<u8>>().chunks(8).map(little_endian));
        }
        let mut results = vec![0; word_count(&self.result)];
        // SAFETY: the words follow the function's type, and it has no memref.
        unsafe { self.code.call(&words, &mut results, CallOptions::default()) }.unwrap();
        let (bytes, elem) =
            (results.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>(), self.result.elem());
        let lanes = bytes.chunks(elem.bytes()).take(lane_count(&self.result)).map(little_endian);
        lanes
            .inspect(|&bits| assert!(elem != Elem::I1 || bits <= 1))
            .map(|bits| Scalar::from_bits(elem, bits))
            .collect()
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn lane_count(ty: &Type) -> usize {
    ty.element_count().unwrap() as usize
}

/// An edge case, a neighbour of one, or random bits.
fn interesting(rng: &mut SmallRng, elem: Elem) -> Scalar {
    const FLOATS: [f64; 12] =
        [0.0, 0.0, 0.5, 1.0, 1.5, 2.5, 127.0, 255.0, 65504.0, 65520.0, f64::INFINITY, f64::NAN];
    let sign = if rng.random() { 1 } else { -1 };
    let centre = match (rng.random_range(0..4), elem.is_float()) {
        (0, _) => return Scalar::from_bits(elem, rng.random()),
        (1, true) => Scalar::float(elem, sign as f64 * 2_f64.powi(rng.random_range(-27..66))),
        (_, true) => Scalar::float(elem, sign as f64 * FLOATS[rng.random_range(0..FLOATS.len())]),
        (1, false) => Scalar::int(elem, sign << rng.random_range(0..elem.bits())),
        (2, false) => Scalar::int(elem, [0, 1 << (elem.bits() - 1)][rng.random_range(0..2)]),
        (_, false) => Scalar::int(elem, rng.random_range(-12..12)),
    };
    Scalar::int(elem, centre.signed().wrapping_add([0, 0, 1, -1][rng.random_range(0..4)]))
}

fn interesting_lanes(rng: &mut SmallRng, ty: &Type) -> Vec<Scalar> {
    (0..lane_count(ty)).map(|_| interesting(rng, ty.elem())).collect()
}

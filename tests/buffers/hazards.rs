//! Random programs in which a few small tensors alias in every way, under every calling convention.
//!
//! `HAZARD_PROGRAMS` sets how many are tried.

use std::fmt::Write;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tensorlift_transforms::{Layout, Parameter};

use crate::{array, bufferize, entry, interpret, lent, parse, strided};

type Shape = &'static [usize];

const WHOLE: Shape = &[4, 4];
const SHAPES: [Shape; 6] = [WHOLE, &[2, 4], &[4, 2], &[2, 2], &[4], &[8]];

struct Writer {
    rng: SmallRng,
    text: String,
    names: usize,
    tensors: Vec<(String, Shape)>,
    /// Indices that are 0 or 1.
    indices: Vec<String>,
    depth: usize,
}

fn tensor_type(shape: Shape) -> String {
    format!("tensor<{}i32>", shape.iter().map(|extent| format!("{extent}x")).collect::<String>())
}

impl Writer {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, op: &str) -> String {
        let name = self.name();
        writeln!(self.text, "{name} = {op}").unwrap();
        name
    }

    fn define(&mut self, shape: Shape, op: &str) -> String {
        let name = self.line(op);
        self.tensors.push((name.clone(), shape));
        name
    }

    /// Mostly a recent tensor, so that chains form.
    fn pick(&mut self, shape: Shape) -> String {
        let fitting: Vec<_> = self.tensors.iter().rev().filter(|tensor| tensor.1 == shape).collect();
        match fitting.iter().find(|_| self.rng.random_bool(0.6)).or(fitting.last()) {
            Some(tensor) => tensor.0.clone(),
            None => self.blank(shape),
        }
    }

    fn blank(&mut self, shape: Shape) -> String {
        let op =
            ["tensor.empty()", "tensor.empty()", "arith.constant dense<3>"].choose(&mut self.rng).unwrap();
        self.define(shape, &format!("{op} : {}", tensor_type(shape)))
    }

    fn destination(&mut self, shape: Shape) -> String {
        if self.rng.random_bool(0.4) { self.blank(shape) } else { self.pick(shape) }
    }

    fn index(&mut self) -> String {
        self.indices.choose(&mut self.rng).unwrap().clone()
    }

    /// A slice of `outer`, and its shape.
    fn slice(&mut self, outer: Shape) -> (String, Shape) {
        let fits = |sizes: &Vec<usize>| {
            sizes.len() == outer.len() && sizes.iter().zip(outer).all(|(size, extent)| size <= extent)
        };
        let padded = SHAPES.into_iter().flat_map(|shape| {
            [(shape.to_vec(), shape), ([&[1], shape].concat(), shape), ([shape, &[1]].concat(), shape)]
        });
        let (sizes, shape) = padded
            .filter(|(sizes, _)| fits(sizes))
            .collect::<Vec<_>>()
            .choose(&mut self.rng)
            .unwrap()
            .clone();
        let (mut offsets, mut strides) = (Vec::new(), Vec::new());
        for (size, extent) in sizes.iter().zip(outer) {
            let choice = if size == extent { 0 } else { self.rng.random_range(0..6) };
            let literal = [0, extent - size, 1].get(choice).map(usize::to_string);
            offsets.push(literal.unwrap_or_else(|| self.index()));
            strides.push([1, 1, 1, 1, 2, 0][choice]);
        }
        (format!("[{}] {sizes:?} {strides:?}", offsets.join(", ")), shape)
    }

    fn generic(&mut self, shape: Shape, output: &str) -> String {
        let (ty, dims) = (tensor_type(shape), ["i", "j"][..shape.len()].join(", "));
        let read = if shape.len() == 2 && shape[0] == shape[1] && self.rng.random_bool(0.3) {
            "j, i"
        } else {
            &dims
        };
        let (input, looked_up, at) = (self.pick(shape), self.pick(WHOLE), self.index());
        let other = *["%a", "%a", "%o", "%e"].choose(&mut self.rng).unwrap();
        let (iterators, salt) = (vec!["\"parallel\""; shape.len()].join(", "), self.names);
        self.define(shape, &format!(
            "linalg.generic {{indexing_maps = [affine_map<({dims}) -> ({read})>, affine_map<({dims}) -> ({dims})>], iterator_types = [{iterators}]}}
              ins({input} : {ty}) outs({output} : {ty}) {{
             ^bb0(%a: i32, %o: i32):
              %e = tensor.extract {looked_up}[{at}, %c1] : tensor<4x4xi32>
              %k = arith.constant {salt} : i32
              %m = arith.xori %a, %k : i32
              %s = arith.addi %m, {other} : i32
              linalg.yield %s : i32
             }} -> {ty}"))
    }

    fn extract(&mut self, from: &str, outer: Shape, (slice, shape): &(String, Shape)) -> String {
        self.define(
            shape,
            &format!("tensor.extract_slice {from}{slice} : {} to {}", tensor_type(outer), tensor_type(shape)),
        )
    }

    fn insert(&mut self, part: &str, into: &str, outer: Shape, (slice, shape): &(String, Shape)) -> String {
        self.define(
            outer,
            &format!(
                "tensor.insert_slice {part} into {into}{slice} : {} into {}",
                tensor_type(shape),
                tensor_type(outer)
            ),
        )
    }

    /// Writes a block that sees `arguments` and ends by handing tensors of `shapes` to `terminator`.
    fn block(&mut self, arguments: &[String], shapes: &[Shape], terminator: &str, extra: [&str; 2]) {
        let scope = self.tensors.len();
        self.tensors.extend(arguments.iter().cloned().zip(shapes.iter().copied()));
        self.depth += 1;
        (0..self.rng.random_range(0..12 / self.depth.pow(2) + 3)).for_each(|_| self.statement());
        let yielded: Vec<String> = shapes.iter().map(|shape| self.pick(shape)).collect();
        writeln!(
            self.text,
            "{terminator} {}{} : {}{}\n}}",
            yielded.join(", "),
            extra[0],
            types(shapes),
            extra[1]
        )
        .unwrap();
        self.depth -= 1;
        self.tensors.truncate(scope);
    }

    fn control(&mut self, shape: Shape) {
        let shapes = &[shape, WHOLE][..self.rng.random_range(1..3)];
        let (result, position, bit, types) = (self.name(), self.name(), self.index(), types(shapes));
        let arguments: Vec<String> = shapes.iter().map(|_| self.name()).collect();
        let inits: Vec<String> = arguments
            .iter()
            .zip(shapes)
            .map(|(name, shape)| format!("{name} = {}", self.destination(shape)))
            .collect();
        let (inits, count) = (inits.join(", "), shapes.len());
        match self.rng.random_range(0..5) {
            0 | 1 => {
                let condition = self.line(&format!("arith.cmpi eq, {bit}, %c0 : index"));
                writeln!(self.text, "{result}:{count} = scf.if {condition} -> ({types}) {{").unwrap();
                self.block(&[], shapes, "scf.yield", ["", ""]);
                self.text += "else {\n";
                self.block(&[], shapes, "scf.yield", ["", ""]);
            }
            2 | 3 => {
                let end = *["%c2", "%c2", "%p0"].choose(&mut self.rng).unwrap();
                writeln!(self.text, "{result}:{count} = scf.for {position} = %c0 to {end} step %c1 iter_args({inits}) -> ({types}) {{").unwrap();
                self.indices.push(position);
                self.block(&arguments, shapes, "scf.yield", ["", ""]);
                self.indices.pop();
            }
            _ => {
                writeln!(self.text, "{result}:{} = scf.while ({inits}, {position} = %c0) : ({types}, index) -> ({types}, index) {{", count + 1).unwrap();
                let more = self.line(&format!("arith.cmpi slt, {position}, %c2 : index"));
                self.block(
                    &arguments,
                    shapes,
                    &format!("scf.condition({more})"),
                    [&format!(", {position}"), ", index"],
                );
                let typed: String = arguments
                    .iter()
                    .zip(shapes)
                    .map(|(name, shape)| format!("{name}: {}, ", tensor_type(shape)))
                    .collect();
                writeln!(self.text, "do {{\n^bb0({typed}{position}: index):").unwrap();
                let next = self.line(&format!("arith.addi {position}, %c1 : index"));
                self.block(&arguments, shapes, "scf.yield", [&format!(", {next}"), ", index"]);
            }
        }
        self.tensors
            .extend(shapes.iter().enumerate().map(|(number, &shape)| (format!("{result}#{number}"), shape)));
    }

    /// Takes a snapshot of a buffer on each side of a store to it.
    fn through_memory(&mut self, shape: Shape, tensor: &str) {
        let (ty, at) = (tensor_type(shape), vec![self.index(); shape.len()].join(", "));
        let memref = format!("memref<{}i32>", "?x".repeat(shape.len()));
        let dynamic = memref.replace("memref", "tensor");
        let cast = self.line(&format!("tensor.cast {tensor} : {ty} to {dynamic}"));
        let buffer = self.line(&format!("bufferization.to_buffer {cast} : {dynamic} to {memref}"));
        for _ in 0..self.rng.random_range(1..3) {
            let snapshot = self.line(&format!("bufferization.to_tensor {buffer} : {memref} to {dynamic}"));
            self.define(shape, &format!("tensor.cast {snapshot} : {dynamic} to {ty}"));
            self.statement();
            if self.rng.random() {
                writeln!(self.text, "memref.store %b0, {buffer}[{at}] : {memref}").unwrap();
            }
        }
    }

    /// An `scf.forall` over some or all of the rows of a whole tensor.
    fn tiled(&mut self) {
        let (init, rows) = (self.destination(WHOLE), self.rng.random_range(3..5));
        let [result, row, shared] = [(); 3].map(|()| self.name());
        let (scope, slice) = (self.tensors.len(), (format!("[{row}, 0] [1, 4] [1, 1]"), SHAPES[4]));
        writeln!(
            self.text,
            "{result} = scf.forall ({row}) in ({rows}) shared_outs({shared} = {init}) -> tensor<4x4xi32> {{"
        )
        .unwrap();
        self.extract(&shared, WHOLE, &slice);
        self.depth += 1;
        (0..self.rng.random_range(0..4)).for_each(|_| self.statement());
        let output = self.destination(slice.1);
        let part = self.generic(slice.1, &output);
        let insert = format!(
            "tensor.parallel_insert_slice {part} into {shared}{} : tensor<4xi32> into tensor<4x4xi32>",
            slice.0
        );
        writeln!(self.text, "scf.forall.in_parallel {{\n{insert}\n}}\n}}").unwrap();
        self.depth -= 1;
        self.tensors.truncate(scope);
        self.tensors.push((result, WHOLE));
    }

    fn statement(&mut self) {
        let shape = if self.rng.random_bool(0.5) { WHOLE } else { *SHAPES.choose(&mut self.rng).unwrap() };
        let (ty, tensor, slice) = (tensor_type(shape), self.pick(shape), self.slice(shape));
        match self.rng.random_range(0..15) {
            0 | 1 => {
                let output = self.destination(shape);
                self.generic(shape, &output);
            }
            2 | 3 => _ = self.extract(&tensor, shape, &slice),
            4 | 5 => {
                let (part, into) = (self.pick(slice.1), self.destination(shape));
                self.insert(&part, &into, shape, &slice);
            }
            6 | 7 => {
                let old = if self.rng.random() {
                    self.extract(&tensor, shape, &slice)
                } else {
                    self.blank(slice.1)
                };
                let new = self.generic(slice.1, &old);
                (0..self.rng.random_range(0..2)).for_each(|_| self.statement());
                self.insert(&new, &tensor, shape, &slice);
            }
            8 => {
                let (matrix, flat): (Shape, Shape) =
                    *[(SHAPES[1], SHAPES[5]), (SHAPES[2], SHAPES[5]), (SHAPES[3], SHAPES[4])]
                        .choose(&mut self.rng)
                        .unwrap();
                let (matrix_type, flat_type) = (tensor_type(matrix), tensor_type(flat));
                let source = self.pick(matrix);
                self.define(
                    flat,
                    &format!("tensor.collapse_shape {source} [[0, 1]] : {matrix_type} into {flat_type}"),
                );
                (0..self.rng.random_range(0..2)).for_each(|_| self.statement());
                let source = self.pick(flat);
                self.define(matrix, &format!("tensor.expand_shape {source} [[0, 1]] output_shape {matrix:?} : {flat_type} into {matrix_type}"));
            }
            9 => {
                let axis = self.rng.random_range(0..2);
                let (half, first, second) =
                    (tensor_type(SHAPES[1 + axis]), self.pick(SHAPES[1 + axis]), self.pick(SHAPES[1 + axis]));
                self.define(
                    WHOLE,
                    &format!(
                        "tensor.concat dim({axis}) {first}, {second} : ({half}, {half}) -> tensor<4x4xi32>"
                    ),
                );
            }
            10 => {
                let at = vec![self.index(); shape.len()].join(", ");
                let element = self.line(&format!("tensor.extract {tensor}[{at}] : {ty}"));
                let (into, at) = (self.pick(WHOLE), self.index());
                self.define(
                    WHOLE,
                    &format!("tensor.insert {element} into {into}[{at}, %c1] : tensor<4x4xi32>"),
                );
            }
            11 => self.through_memory(shape, &tensor),
            12 if self.depth < 3 => self.tiled(),
            _ if self.depth < 3 => self.control(shape),
            _ => {}
        }
    }
}

fn types(shapes: &[Shape]) -> String {
    shapes.iter().map(|shape| tensor_type(shape)).collect::<Vec<_>>().join(", ")
}

/// The same program with every extent known only at run time.
fn with_dynamic_extents(text: &str) -> String {
    let mut text = text.to_string();
    for shape in SHAPES {
        let (ty, sizes) = (
            tensor_type(shape),
            shape.iter().map(|extent| format!("%n{extent}")).collect::<Vec<_>>().join(", "),
        );
        let replacements = [
            (format!("tensor.empty() : {ty}"), format!("tensor.empty({sizes}) : {ty}")),
            (format!("arith.constant dense<3> : {ty}"), format!("tensor.splat %b1[{sizes}] : {ty}")),
            (format!("output_shape {shape:?}"), format!("output_shape [{sizes}]")),
            (format!("] {shape:?} ["), format!("]  [{sizes}] [")),
            (format!("] {:?} [", [&[1], shape].concat()), format!("]  [1, {sizes}] [")),
            (format!("] {:?} [", [shape, &[1]].concat()), format!("]  [{sizes}, 1] [")),
            (ty, format!("tensor<{}i32>", "?x".repeat(shape.len()))),
        ];
        text = replacements.iter().fold(text, |text, (from, to)| text.replace(from, to));
    }
    let extents = "%n4 = tensor.dim %x, %c0 : tensor<?x?xi32>
        %n2 = arith.divui %n4, %c2 : index
        %n8 = arith.addi %n4, %n4 : index
        %p0 =";
    text.replacen("%p0 =", extents, 1)
}

/// A function from two whole tensors to two more.
fn program(seed: u64) -> String {
    let text = "func.func @f(%x: tensor<4x4xi32>, %y: tensor<4x4xi32>, %b0: i32, %b1: i32) -> (tensor<4x4xi32>, tensor<4x4xi32>) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        %p0 = arith.index_cast %b0 : i32 to index
        %p1 = arith.index_cast %b1 : i32 to index\n";
    let indices = ["%p0", "%p1", "%c0", "%c1"].map(String::from).to_vec();
    let mut writer = Writer {
        rng: SmallRng::seed_from_u64(seed),
        text: text.into(),
        names: 0,
        tensors: Vec::new(),
        indices,
        depth: 0,
    };
    writer.block(&["%x".into(), "%y".into()], &[WHOLE, WHOLE], "return", ["", ""]);
    if writer.rng.random() { writer.text } else { with_dynamic_extents(&writer.text) }
}

#[test]
fn random_hazards_give_the_same_results_on_buffers() {
    let programs = std::env::var("HAZARD_PROGRAMS").map_or(150, |count| count.parse().unwrap());
    let whole = |first: i32| array(WHOLE, &Vec::from_iter(first..first + 16));
    for seed in 0..programs {
        let (text, layout) = (program(seed), if seed % 2 == 0 { Layout::RowMajor } else { strided(2) });
        // Each convention, with the extra arguments that it takes and where it leaves the results.
        let (entry, destinations, results) = match seed / 2 % 4 {
            0 => (entry(vec![Parameter { layout, holds_result: None }], None), 0, [2, 3]),
            1 => (entry(Vec::new(), Some(vec![layout; 2])), 2, [2, 3]),
            2 => (entry(vec![lent(layout.clone(), 1), lent(layout, 0)], None), 0, [1, 0]),
            _ => (entry(vec![lent(layout.clone(), 0)], Some(vec![layout])), 1, [0, 2]),
        };
        let (original, module) = (parse(&text), bufferize(&text, entry));
        for bits in 0..4 {
            let mut inputs = vec![whole(100), whole(200), array(&[], &[bits % 2]), array(&[], &[bits / 2])];
            let expected = interpret(&original, &inputs).unwrap();
            inputs.extend(vec![whole(900); destinations]);
            let actual = interpret(&module, &inputs)
                .unwrap_or_else(|error| panic!("{seed}: {error}\n{text}\n{module}"));
            let is_kept = |param: usize| results.contains(&param) || actual[param] == inputs[param];
            let agrees =
                results.map(|position| actual[position].clone())[..] == expected && is_kept(0) && is_kept(1);
            assert!(agrees, "seed {seed}, bits {bits}:\n{text}\n{module}");
        }
    }
}

//! What a run gave, and how two runs compare.

use super::Tolerance;
use crate::signature::check_count;
use crate::{Error, Result, Tensor};

/// The results of a run, and what the program printed.
///
/// Comparisons are bit for bit, NaN payloads aside. Only a program with a float reduction, a contraction
/// or a transcendental function gets a tolerance, which suits its element types.
///
/// ```
/// use ndarray::array;
/// use tensorlift::{Engine, Graph, Tensor};
///
/// let graph = Graph::new();
/// let function = graph.function(graph.input::<i32>(&[3]) + 1)?;
/// let native = function.run(Engine::Native, &array![1, 2, 3])?;
/// native.compare(&function.run(Engine::Interpreter, &array![1, 2, 3])?)?;
///
/// let difference = native.compare_results(&array![2, 3, 5]).unwrap_err();
/// assert_eq!(difference.message(), "result 0 differs in 1 of 3 elements, first at [2]: got 4, expected 5");
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(crate) results: Vec<Tensor>,
    /// The final contents of each memref input, by position.
    pub(crate) memrefs: Vec<(usize, Tensor)>,
    pub(crate) printed: String,
    pub(crate) tolerance: Tolerance,
}

impl Outcome {
    /// The function's results, in order.
    pub fn results(&self) -> &[Tensor] {
        &self.results
    }

    /// What `vector.print` and MLIR's runner utilities wrote.
    pub fn printed(&self) -> &str {
        &self.printed
    }

    /// Whether comparisons demand the same bits.
    pub fn is_exact(&self) -> bool {
        self.tolerance == Tolerance::default()
    }

    /// Fails with the first difference from `reference`: in a result, a memref input or the printed text.
    pub fn compare(&self, reference: &Self) -> Result<()> {
        let tolerance = self.tolerance.max(reference.tolerance);
        compare_all(&self.results, &reference.results, tolerance)?;
        for (position, actual) in &self.memrefs {
            if let Some((_, expected)) = reference.memrefs.iter().find(|(other, _)| other == position) {
                compare(&format!("input {position} after the call"), actual, expected, tolerance)?;
            }
        }
        compare_printed(&self.printed, &reference.printed, tolerance)
    }

    /// Fails with the first difference from the arrays in `expected`.
    pub fn compare_results(&self, expected: impl crate::Inputs) -> Result<()> {
        compare_all(&self.results, &crate::call::to_tensors(&expected)?, self.tolerance)
    }
}

fn compare_all(actual: &[Tensor], expected: &[Tensor], tolerance: Tolerance) -> Result<()> {
    check_count("result", expected.len(), actual.len())?;
    actual.iter().zip(expected).enumerate().try_for_each(|(position, (actual, expected))| {
        compare(&format!("result {position}"), actual, expected, tolerance)
    })
}

fn compare(what: &str, actual: &Tensor, expected: &Tensor, tolerance: Tolerance) -> Result<()> {
    let (dtype, shape) = (expected.dtype(), expected.shape());
    if !actual.dtype().has_bits_of(dtype) || actual.shape() != shape {
        let got = format!("{}{:?}", actual.dtype(), actual.shape());
        return Err(Error::new(format!("{what} is {got}, expected {dtype}{shape:?}")));
    }
    let mut differences = tolerance.differences(actual, expected);
    let Some(first) = differences.next() else { return Ok(()) };
    let index: Vec<usize> = (0..shape.len())
        .map(|axis| first / shape[axis + 1..].iter().product::<usize>() % shape[axis])
        .collect();
    Err(Error::new(format!(
        "{what} differs in {} of {} elements, first at {index:?}: got {}, expected {}",
        1 + differences.count(),
        expected.element_count(),
        dtype.show(actual.scalar(first)),
        dtype.show(expected.scalar(first)),
    )))
}

fn compare_printed(actual: &str, expected: &str, tolerance: Tolerance) -> Result<()> {
    let (mut actual, mut expected) = (actual.lines(), expected.lines());
    for number in 1.. {
        match (actual.next(), expected.next()) {
            (None, None) => break,
            (Some(got), Some(wanted)) if got == wanted || tolerance.allows_text(got, wanted) => {}
            (got, wanted) => {
                let [got, wanted] =
                    [got, wanted].map(|line| line.map_or("nothing".into(), |line| format!("{line:?}")));
                return Err(Error::new(format!(
                    "printed line {number} differs: got {got}, expected {wanted}"
                )));
            }
        }
    }
    Ok(())
}

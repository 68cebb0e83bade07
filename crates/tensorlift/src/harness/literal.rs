//! Tensors written as text.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tensorlift_ir::{Elem, Scalar};

use crate::signature::Slot;
use crate::{Error, Result, Tensor};

/// `random` integers lie below this.
const RANDOM_INTEGERS: i64 = 8;

pub(crate) fn parse(slot: &Slot, text: &str, seed: u64) -> Result<Tensor> {
    let parsed = match text.trim() {
        list if list.starts_with('[') => parse_list(slot, list),
        word => parse_word(slot, word, seed),
    };
    let tensor = parsed.map_err(|error| Error::new(format!("{slot}: {}", error.message())))?;
    slot.check(tensor.dtype(), tensor.shape())?;
    Ok(tensor)
}

/// A float in `-1..1`, or an integer in `range`.
pub(super) fn random(elem: Elem, range: std::ops::Range<i64>, generator: &mut SmallRng) -> Scalar {
    if elem.is_float() {
        Scalar::float(elem, generator.random_range(-1.0..1.0))
    } else {
        Scalar::int(elem, generator.random_range(range))
    }
}

fn parse_scalar(text: &str, elem: Elem) -> Result<Scalar> {
    Scalar::parse(text, elem).map_err(|fault| Error::new(fault.message))
}

fn parse_word(slot: &Slot, text: &str, seed: u64) -> Result<Tensor> {
    let (word, shape) = match text.strip_suffix('>').and_then(|text| text.split_once('<')) {
        Some((word, extents)) => (word, Some(parse_shape(extents)?)),
        None => (text, slot.ty.shape().iter().map(|extent| Some((*extent)? as usize)).collect()),
    };
    let (elem, mut generator) = (slot.ty.elem(), SmallRng::seed_from_u64(seed));
    let element: &mut dyn FnMut(usize) -> Scalar = match word {
        "iota" if elem.is_float() => &mut |position| Scalar::float(elem, position as f64),
        "iota" => &mut |position| Scalar::int(elem, position as i64),
        "random" => &mut |_| random(elem, 0..RANDOM_INTEGERS, &mut generator),
        "zeros" => &mut |_| Scalar::zero(elem),
        _ => {
            let splat = parse_scalar(word, elem)?;
            &mut move |_| splat
        }
    };
    let example = || vec!["4"; slot.ty.rank()].join("x");
    let shape =
        shape.ok_or_else(|| Error::new(format!("{} needs a shape, as in {word}<{}>", slot.ty, example())))?;
    Tensor::from_fn(slot.dtype, &shape, element)
}

fn parse_shape(extents: &str) -> Result<Vec<usize>> {
    let parsed: Result<_, _> = extents.split_terminator('x').map(|extent| extent.trim().parse()).collect();
    parsed.map_err(|_| Error::new(format!("{extents:?} is not a shape like 3x4")))
}

fn parse_list(slot: &Slot, text: &str) -> Result<Tensor> {
    let malformed = || Error::new("the list's brackets and commas do not match");
    let ragged = || Error::new("the list's rows differ in length or depth");
    let rank = text.chars().take_while(|&c| c == '[' || c.is_whitespace()).filter(|&c| c == '[').count();
    let (mut extents, mut open, mut scalars) = (vec![None; rank], Vec::new(), Vec::new());
    let (mut rest, mut after_item) = (text, false);
    while let Some(first) = rest.chars().next() {
        let length = rest.find(['[', ']', ',']).unwrap_or(rest.len()).max(1);
        match (first, after_item) {
            ('[', false) if open.len() < rank => open.push(0),
            (',', true) if !open.is_empty() => {}
            (']', _) => {
                let count = open.pop().ok_or_else(malformed)?;
                if *extents[open.len()].get_or_insert(count) != count {
                    return Err(ragged());
                }
            }
            (',', _) | (_, true) => return Err(malformed()),
            _ if first == '[' || open.len() < rank => return Err(ragged()),
            _ => scalars.push(parse_scalar(rest[..length].trim_end(), slot.ty.elem())?),
        }
        after_item = !matches!(first, '[' | ',');
        if let Some(count) = open.last_mut() {
            *count += usize::from(after_item);
        }
        rest = rest[length..].trim_start();
    }
    if !open.is_empty() {
        return Err(malformed());
    }
    let mut shape: Vec<usize> = extents.into_iter().flatten().collect();
    if scalars.is_empty() {
        // An empty list cannot show the extents inside it.
        shape.extend(slot.ty.shape().iter().skip(rank).map(|extent| extent.unwrap_or(0) as usize));
    }
    Tensor::from_fn(slot.dtype, &shape, &mut |position| scalars[position])
}

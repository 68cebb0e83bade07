//! Turns the command line's words into a function and its inputs.

use std::path::Path;

use tensorlift::{Function, Kernel, Settings, Tensor};

use crate::arguments::{Call, Entry, Seed};
use crate::failure::{Failure, Result};
use crate::source::Source;
use crate::{npy, progress};

impl Entry {
    pub fn parse(&self, source: Source, settings: Settings) -> Result<Function> {
        let program = source.parse(&self.file)?;
        let name = self.function.as_deref().map(|name| name.trim_start_matches('@'));
        Ok(program.function(name)?.with_settings(settings))
    }

    pub fn compile(&self, function: Function) -> Result<Kernel> {
        Ok(progress::during("compiling", &self.file, |_| function.compile())?)
    }
}

impl Call {
    pub fn function(&self) -> Result<Function> {
        self.entry.parse(Source::read(&self.entry.file)?, self.settings())
    }

    pub fn given_inputs(&self, function: &Function) -> Result<Vec<Tensor>> {
        let (wanted, given) = (function.input_count(), self.inputs.len());
        if wanted != given {
            let message = format!("@{} needs {wanted} --input, but got {given}", function.name());
            return Err(Failure::fault(message));
        }
        self.inputs.iter().enumerate().map(|(position, word)| input(function, position, word)).collect()
    }

    pub fn given_or_made_up_inputs(&self, function: &Function, seed: &Seed) -> Result<Vec<Tensor>> {
        if self.inputs.is_empty() {
            Ok(function.make_up_inputs(seed.seed)?)
        } else {
            self.given_inputs(function)
        }
    }
}

fn input(function: &Function, position: usize, word: &Path) -> Result<Tensor> {
    let literal = word.to_str().map(|text| function.parse_input(position, text));
    let names_npy = word.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
    match literal {
        Some(Ok(tensor)) => return Ok(tensor),
        Some(Err(error)) if !names_npy && !word.exists() => {
            return Err(Failure::fault(format_args!("{} (nor is it the name of a file)", error.message())));
        }
        _ => {}
    }
    let tensor = progress::during("reading", word, |_| npy::read(word));
    let tensor = tensor.map_err(|error| Failure::in_file(word, error))?;
    function.accepts(position, &tensor).map_err(|error| Failure::in_file(word, error.message()))?;
    Ok(tensor)
}

//! The `opt` command.

use tensorlift::Program;

use crate::arguments::Opt;
use crate::failure::{Failure, Result, note, print};
use crate::source::Source;

impl Opt {
    pub fn execute(&self) -> Result {
        let source = Source::read(&self.file)?;
        if !self.split_input_file {
            return print(self.transform(&source.parse(&self.file)?)?);
        }
        let mut diagnostics = Vec::new();
        for (number, part) in Program::parse_parts(&source.name, source.text).into_iter().enumerate() {
            if number > 0 {
                print("// -----\n")?;
            }
            match part.and_then(|program| self.transform(&program)) {
                Ok(program) => print(program)?,
                Err(error) => diagnostics.push(error.diagnostic()),
            }
        }
        if diagnostics.is_empty() { Ok(()) } else { Err(Failure::Fault(diagnostics.join("\n"))) }
    }

    fn transform(&self, program: &Program) -> tensorlift::Result<Program> {
        let (program, remarks) = program.run_passes(&self.passes)?;
        remarks.iter().for_each(note);
        program.lower(self.stage)
    }
}

//! Any program that parses is either compiled or refused with a message. Nothing is run, since a valid
//! program may loop for ever.

#![no_main]

use libfuzzer_sys::Corpus;
use tensorlift::Program;

libfuzzer_sys::fuzz_target!(|text: &str| -> Corpus {
    let Ok(function) = Program::parse(text).and_then(|program| program.function(None)) else {
        return Corpus::Reject;
    };
    if let Err(error) = function.compile() {
        assert!(!error.diagnostic().is_empty());
    }
    Corpus::Keep
});

//! Any text is either refused with a message, or prints as text that parses to the same program.

#![no_main]

use tensorlift::Program;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Program::parse(text) {
        Err(error) => assert!(!error.diagnostic().is_empty()),
        Ok(program) => {
            let printed = program.to_string();
            let again = Program::parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
            assert_eq!(again.to_string(), printed);
        }
    }
});

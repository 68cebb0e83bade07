//! The comments that make an MLIR file a test. `// -----` splits a file into chunks.
//!
//! ```text
//! // passes: a,b                    must change the chunk, to what the `.expected` file holds
//! // unchanged                      ... or must not change it
//! // run: @f([1, 2], iota)          every stage and both engines agree, before and after the passes
//! // run: @f(random<3x4>) -> [5]    ... and give these results
//! // run: @f(7) fails: message      ... or all fail
//! // prints: line                   ... or print these lines
//! some.op // error: message         the chunk is rejected, at this line
//! ```

pub enum Expectation<'t> {
    Succeeds,
    Returns(Vec<&'t str>),
    Prints(Vec<&'t str>),
    Fails(&'t str),
}

pub struct Run<'t> {
    pub function: &'t str,
    pub inputs: Vec<&'t str>,
    pub expectation: Expectation<'t>,
}

#[derive(Default)]
pub struct Directives<'t> {
    pub passes: Vec<&'t str>,
    pub unchanged: bool,
    pub runs: Vec<Run<'t>>,
    pub error: Option<(usize, &'t str)>,
}

impl<'t> Directives<'t> {
    pub fn parse(text: &'t str) -> Result<Self, String> {
        let mut directives = Self::default();
        for (number, line) in text.lines().enumerate() {
            let Some((_, comment)) = line.split_once("// ") else { continue };
            let (key, rest) = comment.split_once(':').unwrap_or((comment, ""));
            match (key, rest.trim()) {
                ("passes", names) => directives.passes = split_list(names),
                ("unchanged", _) => directives.unchanged = true,
                ("error", message) => directives.error = Some((number + 1, message)),
                ("run", call) => directives.runs.push(parse_run(call).ok_or(format!("malformed: {line}"))?),
                ("prints", printed) => {
                    match &mut directives.runs.last_mut().ok_or("nothing runs")?.expectation {
                        Expectation::Prints(lines) => lines.push(printed),
                        other => *other = Expectation::Prints(vec![printed]),
                    }
                }
                _ => {}
            }
        }
        Ok(directives)
    }
}

fn parse_run(call: &str) -> Option<Run<'_>> {
    let (function, rest) = call.strip_prefix('@')?.split_once('(')?;
    let (inputs, rest) = rest.split_once(')')?;
    let expectation = match rest.trim() {
        "" => Expectation::Succeeds,
        rest if rest.starts_with("->") => Expectation::Returns(split_list(&rest[2..])),
        rest => Expectation::Fails(rest.strip_prefix("fails:")?.trim()),
    };
    Some(Run { function, inputs: split_list(inputs), expectation })
}

/// Splits at the commas that are outside brackets.
fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let items = text.split(|character| {
        depth += i32::from("[<".contains(character)) - i32::from("]>".contains(character));
        character == ',' && depth == 0
    });
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}

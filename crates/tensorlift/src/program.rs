//! Whole MLIR modules.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use tensorlift_ir::{self as ir, Func, Module, Source};
use tensorlift_transforms::{Options, Pass, PassContext, PatternSet, Stage, prepare};

use crate::{DType, Error, Function, Result};

/// A verified MLIR module. It displays as MLIR text, and cloning it is cheap.
///
/// ```
/// use ndarray::{Array1, array};
/// use tensorlift::{Program, Stage};
///
/// let program = Program::parse(
///     "func.func @twice(%x: tensor<?xi32>) -> tensor<?xi32> {
///        %y = tensor.concat dim(0) %x, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
///        return %y : tensor<?xi32>
///      }",
/// )?;
/// assert!(program.lower(Stage::Buffers)?.to_string().contains("memref<"));
/// let (decomposed, _remarks) = program.run_passes(&["decompose-concat"])?;
/// assert!(decomposed.to_string().contains("tensor.insert_slice"));
///
/// let result: Array1<i32> = program.function(None)?.compile()?.call(&array![1, 2])?;
/// assert_eq!(result, array![1, 2, 1, 2]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[derive(Clone)]
pub struct Program {
    pub(crate) module: Arc<Module>,
    /// The Rust types of the parameters and results, if a `Graph` built the one function.
    pub(crate) declared: Option<Arc<[DType]>>,
    /// The part of the module's source that parses to exactly this module.
    pub(crate) text: Option<Range<usize>>,
}

impl Program {
    /// Parses and verifies MLIR text.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_named("<text>", text.to_owned(), |_| {})
    }

    /// Parses without copying `text`, which may be a mapped file. Errors call it `name`, and `progress`
    /// hears the byte offset reached after each large constant.
    pub fn parse_named(
        name: &str,
        text: impl AsRef<str> + Send + Sync + 'static,
        mut progress: impl FnMut(usize),
    ) -> Result<Self> {
        let source = Source::new(name, text);
        Self::parse_range(&source, 0..source.text().len(), &mut progress)
    }

    /// Parses each part between `// -----` lines as a program of its own, as MLIR's tests are written.
    pub fn parse_parts(name: &str, text: impl AsRef<str> + Send + Sync + 'static) -> Vec<Result<Self>> {
        let source = Source::new(name, text);
        let (mut parts, mut part) = (Vec::new(), 0..0);
        for line in source.text().split_inclusive('\n') {
            let end = part.end + line.len();
            if line.trim() == "// -----" {
                parts.push(std::mem::replace(&mut part, end..end));
            }
            part.end = end;
        }
        parts.into_iter().chain([part]).map(|part| Self::parse_range(&source, part, &mut |_| {})).collect()
    }

    pub(crate) fn parse_range(
        source: &Source,
        range: Range<usize>,
        progress: &mut dyn FnMut(usize),
    ) -> Result<Self> {
        let module = Module::parse_with_progress(source.clone(), range.clone(), progress)
            .map_err(|fault| Error::in_source(fault, Some(source)))?;
        Ok(Self { module: Arc::new(module), declared: None, text: Some(range) })
    }

    /// The name and a one-line summary of each pass that [`run_passes`](Self::run_passes) knows.
    pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
        Pass::all().map(|pass| (pass.name, pass.summary))
    }

    /// Runs passes by name. Returns the new program, and the remarks that the passes made.
    pub fn run_passes(&self, names: &[impl AsRef<str>]) -> Result<(Self, Vec<String>)> {
        let (mut program, mut context) = (self.clone(), PassContext::default());
        for name in names.iter().map(AsRef::as_ref) {
            let pass =
                Pass::named(name).ok_or_else(|| Error::new(format!("there is no pass named {name:?}")))?;
            program = program.edited(|module| (pass.run)(module, &mut context))?;
        }
        let remarks = context.remarks.into_iter().map(|remark| {
            self.error(ir::Error::new(remark.loc, format!("remark: {}", remark.message))).to_string()
        });
        Ok((program, remarks.collect()))
    }

    /// Applies rewrite patterns to every function until none matches, and verifies what they made.
    pub fn apply(&self, patterns: &PatternSet) -> Result<Self> {
        self.clone()
            .edited(|module| prepare::apply_to_module(patterns.clone(), module, &mut PassContext::default()))
    }

    /// The program at a stage of the default pipeline.
    pub fn lower(&self, stage: Stage) -> Result<Self> {
        self.lower_with(stage, &Options::default())
    }

    pub(crate) fn lower_with(&self, stage: Stage, options: &Options) -> Result<Self> {
        match stage {
            Stage::Tensor => Ok(self.clone()),
            _ => self.clone().edited(|module| tensorlift_transforms::lower(module, stage, options)),
        }
    }

    fn edited(mut self, edit: impl FnOnce(&mut Module) -> ir::Result<()>) -> Result<Self> {
        self.text = None;
        let module = Arc::make_mut(&mut self.module);
        edit(module).and_then(|()| module.verify()).map_err(|fault| self.error(fault))?;
        Ok(self)
    }

    /// The function called `name`. With `None` it is `main`, or the only public function. Nested
    /// modules are searched last.
    pub fn function(&self, name: Option<&str>) -> Result<Function> {
        let defined = || self.module.funcs().filter(|func| !func.is_declaration());
        let public: Vec<&Func> = defined().filter(|func| func.public).collect();
        let named = defined().find(|func| &*func.name == name.unwrap_or("main"));
        let only_public = public.first().copied().filter(|_| name.is_none() && public.len() == 1);
        if named.or(only_public).is_none()
            && let Some(nested) = self.nested().find_map(|nested| nested.function(name).ok())
        {
            return Ok(nested);
        }
        let func = named.or(only_public).ok_or_else(|| {
            const LISTED: usize = 12;
            let mut names: Vec<String> =
                defined().take(LISTED).map(|func| format!("@{}", func.name.escape_debug())).collect();
            names.extend(defined().nth(LISTED).map(|_| "...".into()));
            Error::new(match name {
                _ if names.is_empty() => "the program defines no function".into(),
                Some(name) => format!("there is no function @{name}; there are: {}", names.join(", ")),
                None => format!("there is no @main, so name the function: {}", names.join(", ")),
            })
        })?;
        Ok(Function::new(self.clone(), func))
    }

    /// Each module directly inside this one, as a program of its own.
    fn nested(&self) -> impl Iterator<Item = Self> {
        self.module.items.iter().filter_map(|item| {
            let ir::Item::Module(nested) = item else { return None };
            let module = Arc::new(Module { source: self.module.source.clone(), ..nested.clone() });
            Some(Self { module, declared: None, text: None })
        })
    }

    pub(crate) fn error(&self, fault: ir::Error) -> Error {
        Error::in_source(fault, self.module.source.as_ref())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.module, f)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program")
            .field(&self.module.funcs().map(|func| &func.name).collect::<Vec<_>>())
            .finish()
    }
}

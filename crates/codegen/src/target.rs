//! The machine that code is generated for.

use std::str::FromStr;
use std::sync::LazyLock;

use cranelift_codegen::ir::{AbiParam, Signature, types};
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use target_lexicon::{Architecture, Triple};
use tensorlift_ir::{Error, Result};
use tensorlift_runtime::routines::Cpu;

/// x86-64-v2, which has every instruction that the code generator relies on.
const X86_BASELINE: [&str; 5] = ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"];

pub struct Target {
    pub isa: OwnedTargetIsa,
    /// The same, with a register allocator that takes linear time and makes slower code.
    pub hasty_isa: OwnedTargetIsa,
    /// Otherwise it is AArch64.
    pub is_x86: bool,
    pub has_fma: bool,
    pub has_f16c: bool,
    pub has_avx512: bool,
}

impl Target {
    pub fn host() -> Result<&'static Self> {
        static HOST: LazyLock<Result<Target>> = LazyLock::new(|| {
            #[cfg(target_arch = "x86_64")]
            if !(is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("popcnt")) {
                return Err(Error::unlocated("native code needs a processor with SSE4.2"));
            }
            let mut builder = Target::builder(Triple::host())?;
            if Cpu::host() != Cpu::BASELINE {
                cranelift_native::infer_native_flags(&mut builder).map_err(Error::unlocated)?;
            }
            Target::new(&builder)
        });
        HOST.as_ref().map_err(Error::clone)
    }

    /// The baseline of the architecture that `triple` names.
    pub fn named(triple: &str) -> Result<Self> {
        let parsed = Triple::from_str(triple);
        let triple = parsed.map_err(|error| Error::unlocated(format!("`{triple}` is no target: {error}")))?;
        Self::new(&Self::builder(triple)?)
    }

    fn builder(triple: Triple) -> Result<isa::Builder> {
        use target_lexicon::Aarch64Architecture::Aarch64;
        let unsupported =
            Error::unlocated(format!("cannot compile for `{triple}`: only for x86-64 and AArch64"));
        let features = match triple.architecture {
            Architecture::X86_64 => &X86_BASELINE[..],
            Architecture::Aarch64(Aarch64) => &[],
            _ => return Err(unsupported),
        };
        let mut builder = isa::lookup(triple).map_err(|_| unsupported)?;
        features.iter().for_each(|feature| builder.enable(feature).expect("Cranelift has this flag"));
        Ok(builder)
    }

    fn new(builder: &isa::Builder) -> Result<Self> {
        let with_allocator = |allocator| {
            let mut flags = settings::builder();
            for (name, value) in [
                ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
                ("enable_probestack", "true"),
                ("probestack_strategy", "inline"),
                ("regalloc_algorithm", allocator),
                ("unwind_info", "false"),
            ] {
                flags.set(name, value).expect("Cranelift has this setting");
            }
            builder.finish(settings::Flags::new(flags)).map_err(|error| Error::unlocated(error.to_string()))
        };
        let (isa, hasty_isa) = (with_allocator("backtracking")?, with_allocator("single_pass")?);
        let is_x86 = isa.triple().architecture == Architecture::X86_64;
        let has_fma = isa.has_native_fma();
        // Every x86 processor with FMA also has the older F16C, for which Cranelift has no flag.
        let has_avx512 =
            isa.isa_flags().iter().any(|flag| flag.name == "has_avx512f" && flag.as_bool() == Some(true));
        Ok(Self { isa, hasty_isa, is_x86, has_fma, has_avx512, has_f16c: is_x86 && has_fma })
    }

    /// The C signature of a function from this many words to one.
    pub fn signature(&self, parameters: usize) -> Signature {
        let word = AbiParam::new(types::I64);
        Signature {
            params: vec![word; parameters],
            returns: vec![word],
            call_conv: self.isa.default_call_conv(),
        }
    }
}

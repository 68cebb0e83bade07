//! The instruction sets that routines are compiled for.

use std::sync::LazyLock;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu(pub(super) Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    /// What the target always has: SSE2 on x86-64, and NEON on AArch64.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Cpu {
    pub const BASELINE: Self = Self(Level::Baseline);

    /// The widest instruction set, or the baseline when `TENSORLIFT_CPU` is `baseline`.
    pub fn host() -> Self {
        static HOST: LazyLock<Cpu> = LazyLock::new(|| {
            let restricted = std::env::var_os("TENSORLIFT_CPU").is_some_and(|name| name == "baseline");
            Cpu::available().pop().filter(|_| !restricted).unwrap_or(Cpu::BASELINE)
        });
        *HOST
    }

    /// Every instruction set of this processor, narrowest first.
    pub(super) fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("f16c") {
                let avx512 = has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl");
                let levels = [Level::Baseline, Level::Avx2].into_iter();
                return levels.chain(avx512.then_some(Level::Avx512)).map(Self).collect();
            }
        }
        vec![Self::BASELINE]
    }
}

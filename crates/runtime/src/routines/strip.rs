//! Runs a kernel along a strip, a block of elements at a time, on each instruction set.

use super::cpu::Cpu;
#[cfg(target_arch = "x86_64")]
use super::cpu::Level;

/// Writes `count` results to `output`. A function of one operand ignores `second`.
///
/// A result depends on its operands alone, not on its position or on the count.
///
/// # Safety
/// Each pointer in use must be aligned and valid for `count` elements, and each input must either equal
/// the output or be disjoint from it.
pub type Strip = unsafe extern "C" fn(first: *const u8, second: *const u8, output: *mut u8, count: usize);

/// `function` of each of `N` lanes. Unlike the standard adapters it is always inlined, and so takes on its
/// caller's instruction set.
macro_rules! each_lane {
    ($lane:ident => $function:expr) => {{
        let (mut results, mut $lane) = ([Default::default(); N], 0);
        while $lane < N {
            results[$lane] = $function;
            $lane += 1;
        }
        results
    }};
}
pub(super) use each_lane;

/// A function of one or two operands. `EXTENDED` says that the processor has AVX2, FMA and F16C.
pub(super) trait Kernel<In: Copy, Out: Copy + Default = In>: Sized {
    const BINARY: bool = false;
    /// Whether the function cannot be vectorised.
    const SERIAL: bool = false;

    fn lane<const EXTENDED: bool>(x: In, y: In) -> Out;

    #[inline(always)]
    fn block<const EXTENDED: bool, const N: usize>(x: [In; N], y: [In; N]) -> [Out; N] {
        each_lane!(lane => Self::lane::<EXTENDED>(x[lane], y[lane]))
    }

    /// # Safety
    /// As for `Strip`.
    #[inline(always)]
    unsafe fn run<const EXTENDED: bool>(first: *const In, second: *const In, output: *mut Out, count: usize) {
        // SAFETY: the caller keeps the contract of `Strip`, and each arm has a whole block.
        unsafe {
            match count {
                16.. if !Self::SERIAL => blocks::<Self, In, Out, EXTENDED, 16>(first, second, output, count),
                1.. => blocks::<Self, In, Out, EXTENDED, 1>(first, second, output, count),
                0 => {}
            }
        }
    }
}

/// The strip routine of a kernel.
pub(super) fn routine<K: Kernel<In, Out>, In: Copy, Out: Copy + Default>(cpu: Cpu) -> Strip {
    macro_rules! compiled {
        ($extended:literal $(, $features:literal)?) => {{
            $(#[target_feature(enable = $features)])?
            unsafe extern "C" fn strip<K: Kernel<In, Out>, In: Copy, Out: Copy + Default>(
                first: *const u8,
                second: *const u8,
                output: *mut u8,
                count: usize,
            ) {
                let [first, second] = [first.cast(), if K::BINARY { second } else { first }.cast()];
                // SAFETY: the caller keeps the contract of `Strip`.
                unsafe { K::run::<$extended>(first, second, output.cast(), count) }
            }
            strip::<K, In, Out>
        }};
    }
    match cpu.0 {
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 if const { !K::SERIAL } => compiled!(true, "avx2,fma,f16c"),
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 if const { !K::SERIAL } => compiled!(true, "avx512f,avx512dq,avx512bw,avx512vl"),
        _ => compiled!(false),
    }
}

/// # Safety
/// As for `Strip`, and `count` is at least `N`.
#[inline(always)]
unsafe fn blocks<K: Kernel<In, Out>, In: Copy, Out: Copy + Default, const EXTENDED: bool, const N: usize>(
    first: *const In,
    second: *const In,
    output: *mut Out,
    count: usize,
) {
    let (mut at, last) = (0, count - N);
    // SAFETY: every block lies below `count`. The last one may overlap the one before it, so it is read
    // before anything is written.
    unsafe {
        let tail = K::block::<EXTENDED, N>(*first.add(last).cast(), *second.add(last).cast());
        while at < last {
            *output.add(at).cast() = K::block::<EXTENDED, N>(*first.add(at).cast(), *second.add(at).cast());
            at += N;
        }
        *output.add(last).cast() = tail;
    }
}

//! Which instructions to use, chosen at run time.
//!
//! Every kernel gives the same answers and the same bytes. Setting `BLOOMLAB_KERNEL` to `portable`
//! or `avx2` holds a process to that kernel; any other value is ignored.
#![allow(unsafe_code)]

use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
    Neon,
}

/// An instruction set. Holding one proves that this CPU has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(Level, FastDeposit);

/// Whether `pdep` may be used. Before Zen 3, AMD's takes hundreds of cycles.
type FastDeposit = bool;

#[cfg(target_arch = "x86_64")]
fn deposits_fast() -> bool {
    use std::arch::x86_64::__cpuid;
    const ZEN_3: u32 = 0x19;
    let (is_intel, version) = (__cpuid(0).ebx.to_le_bytes() == *b"Genu", __cpuid(1).eax);
    is_intel || (version >> 8 & 0xf) + (version >> 20 & 0xff) >= ZEN_3
}

impl Kernel {
    /// Every kernel that this CPU can run, the portable one first and the best last.
    pub fn available() -> Vec<Self> {
        #[allow(unused_mut)]
        let mut kernels = vec![Self(Level::Portable, false)];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
                kernels.push(Self(Level::Avx2, deposits_fast()));
                if has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw") {
                    kernels.push(Self(Level::Avx512, true));
                }
            }
        }
        #[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
        kernels.push(Self(Level::Neon, false));
        kernels
    }

    /// The kernel that this process uses.
    #[inline]
    pub fn active() -> Self {
        static ACTIVE: OnceLock<Kernel> = OnceLock::new();
        *ACTIVE.get_or_init(|| {
            let forced = std::env::var("BLOOMLAB_KERNEL").unwrap_or_default();
            let preference = |kernel: &Self| (kernel.name() == forced, kernel.0);
            Self::available()
                .into_iter()
                .max_by_key(preference)
                .unwrap_or(Self(Level::Portable, false))
        })
    }

    /// `portable`, `avx2`, `avx512` or `neon`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "avx512",
            #[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
            Level::Neon => "neon",
        }
    }

    /// Whether AVX2, BMI1 and BMI2 may be used.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub fn has_avx2(self) -> bool {
        self.0 >= Level::Avx2
    }

    /// Whether AVX-512 F, DQ, VL and BW may be used as well.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub fn has_avx512(self) -> bool {
        self.0 >= Level::Avx512
    }

    /// Whether NEON may be used.
    #[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
    #[inline]
    pub fn has_neon(self) -> bool {
        self.0 == Level::Neon
    }

    /// Whether one instruction multiplies a vector of 64-bit words.
    #[inline]
    pub(crate) fn multiplies_words(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.has_avx512();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// The word with its lowest `count` set bits cleared. The count must be under 64.
    #[inline(always)]
    pub fn without_lowest(self, word: u64, count: u32) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.1 {
            // SAFETY: only the levels that include BMI2 have that.
            return unsafe { std::arch::x86_64::_pdep_u64(u64::MAX << (count % 64), word) };
        }
        let (mut position, mut count) = (0, count);
        for span in [32, 16, 8, 4, 2, 1] {
            let below = (word >> position & ((1u64 << span) - 1)).count_ones();
            let beyond = u32::from(count >= below);
            position += span * beyond;
            count -= below * beyond;
        }
        if count == 0 { word & u64::MAX << position } else { 0 }
    }

    /// Runs `work` compiled for this instruction set.
    ///
    /// Only inlined code is recompiled, so mark the closure `#[inline(always)]`.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        self.run_knowing(
            #[inline(always)]
            |_| work(),
        )
    }

    /// [`run`](Self::run), passing the kernel as a constant, so that asking what it has costs nothing.
    #[inline(always)]
    pub fn run_knowing<T>(self, work: impl FnOnce(Self) -> T) -> T {
        match self.0 {
            Level::Portable => work(Self(Level::Portable, false)),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `available` makes this level only once it has detected these features.
            Level::Avx2 => unsafe { with_avx2(work, self.1) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Level::Avx512 => unsafe { with_avx512(work) },
            #[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
            Level::Neon => work(Self(Level::Neon, false)),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn with_avx2<T>(work: impl FnOnce(Kernel) -> T, deposits: FastDeposit) -> T {
    work(Kernel(Level::Avx2, deposits))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512dq,avx512vl,avx512bw")]
fn with_avx512<T>(work: impl FnOnce(Kernel) -> T) -> T {
    work(Kernel(Level::Avx512, true))
}

/// Asks the CPU to start loading a cache line. Any address will do.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch neither faults nor changes memory.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch neither faults nor changes memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address.addr(), options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// [`prefetch`], for a line that will be changed, and that another core may hold.
#[inline(always)]
pub(crate) fn prefetch_to_write(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    if Kernel::active().has_avx2() {
        // SAFETY: a prefetch neither faults nor changes memory. Every CPU with AVX2 runs or ignores this one.
        return unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nostack, readonly, preserves_flags));
        };
    }
    prefetch(address);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_clears_the_same_bits() {
        for word in crate::hashing::random_words(1).take(200).chain([0, 1, 1 << 63, u64::MAX]) {
            for kernel in Kernel::available() {
                let mut left = word;
                for count in 0..64 {
                    assert_eq!(kernel.without_lowest(word, count), left, "{word:x} on {kernel:?}");
                    left &= left.wrapping_sub(1);
                }
            }
        }
    }
}

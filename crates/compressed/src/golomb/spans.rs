//! The Rice code in memory, where each span's gaps are split so that several are skipped at once.
//!
//! A span has the unary parts of its gaps from its first bit on, and their low bits from its last back.
//! That takes no more room than the two interleaved.

use std::hint::select_unpredictable;

use bloomlab_core::cpu::Kernel;
use bloomlab_core::memory::Buffer;

/// The bits that one read is sure to cover.
const WINDOW: u32 = 56;

/// The unread bits of a span.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

/// A number of low bits, and how to sum several gaps' in one word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rice {
    bits: u32,
    /// The most gaps that one step skips. With 1, none are.
    stride: u32,
    /// The lowest bit of every second gap, and all its low bits.
    pairs: u64,
    evens: u64,
}

impl Rice {
    pub fn new(bits: u32) -> Self {
        let sums_fit = |&gaps: &u32| gaps * bits <= WINDOW && (bits == 0 || gaps <= 1 << bits);
        let stride = [8, 4, 2].into_iter().find(sums_fit).unwrap_or(1);
        let pairs = (0..stride / 2).fold(0, |all, pair| all | 1 << (2 * bits * pair));
        Self { bits, stride, pairs, evens: (pairs << bits) - pairs }
    }

    pub fn length_of(self, gap: u64) -> u64 {
        (gap >> self.bits) + 1 + u64::from(self.bits)
    }

    /// Writes gaps into zeros from this bit on, and returns where they end.
    pub fn write(self, code: &mut Buffer, mut start: u64, gaps: &[u64]) -> u64 {
        let mut put = |bit: u64, value: u64| {
            let (words, wide) = (code.words_mut(), u128::from(value) << (bit % 64));
            for (word, half) in words[(bit / 64) as usize..].iter_mut().zip([wide, wide >> 64]) {
                *word |= (half as u64).to_le();
            }
        };
        for gap in gaps {
            start += (gap >> self.bits) + 1;
            put(start - 1, 1);
        }
        for gap in gaps.iter().rev() {
            put(start, gap & !(u64::MAX << self.bits));
            start += u64::from(self.bits);
        }
        start
    }

    /// Takes the next gap, if the span has one.
    #[inline(always)]
    pub fn read(self, code: &Buffer, span: &mut Span) -> Option<u64> {
        let first = Some(span.start).filter(|&start| start < span.end)?;
        while code.field(span.start, WINDOW) == 0 {
            span.start += u64::from(WINDOW);
        }
        span.start += u64::from(code.window(span.start).trailing_zeros()) + 1;
        span.end -= u64::from(self.bits);
        let mut low = code.field(span.end, self.bits.min(WINDOW));
        if self.bits > WINDOW {
            low |= code.field(span.end + u64::from(WINDOW), self.bits - WINDOW) << WINDOW;
        }
        Some((span.start - first - 1) << self.bits | low)
    }

    /// The bits of a span's next gaps, as many as a stride has: the unary ones, and the low ones.
    #[inline(always)]
    fn peek(self, code: &Buffer, span: Span) -> [u64; 2] {
        let lows = self.stride * self.bits;
        [code.field(span.start, WINDOW), code.field(span.end - u64::from(lows), lows)]
    }

    /// The unary bits in the first few of those gaps, and how far on they take the values.
    #[inline(always)]
    fn measure(self, kernel: Kernel, [unary, lows]: [u64; 2], gaps: u32) -> (u64, u64) {
        let length = u64::from(kernel.without_lowest(unary, gaps - 1).trailing_zeros()) + 1;
        let lows = lows >> (self.bits * (self.stride - gaps));
        let sums =
            ((lows & self.evens) + (lows >> self.bits & self.evens)).wrapping_mul(self.pairs);
        let low = sums >> (self.bits * (self.stride - 2)) & !(u64::MAX << (2 * self.bits));
        (length, ((length - u64::from(gaps)) << self.bits) + low + u64::from(gaps))
    }

    /// Whether a span has a value this far past its first possible one.
    #[inline(always)]
    pub fn holds(self, kernel: Kernel, code: &Buffer, mut span: Span, mut wanted: u64) -> bool {
        let stride_bits = u64::from(self.stride * self.bits);
        while self.stride > 1 && span.end >= stride_bits {
            let next = self.peek(code, span);
            // Past the span's last gap the bits mean nothing, and there the two ends have crossed.
            let is_within =
                |unary, gaps| span.start + unary + u64::from(gaps * self.bits) <= span.end;
            let (unary, distance) = self.measure(kernel, next, self.stride);
            if unary > WINDOW.into() {
                break;
            }
            if is_within(unary, self.stride) & (distance <= wanted) {
                span = Span { start: span.start + unary, end: span.end - stride_bits };
                wanted -= distance;
                continue;
            }
            // If it is here at all it is in this stride, where a binary search needs no branch.
            let mut gaps = 1;
            for step in [4, 2, 1].into_iter().filter(|&step| step < self.stride) {
                gaps += select_unpredictable(
                    self.measure(kernel, next, gaps + step - 1).1 <= wanted,
                    step,
                    0,
                );
            }
            let (unary, distance) = self.measure(kernel, next, gaps);
            return is_within(unary, gaps) & (distance - 1 == wanted);
        }
        while let Some(gap) = self.read(code, &mut span) {
            if gap >= wanted {
                return gap == wanted;
            }
            wanted -= gap + 1;
        }
        false
    }
}

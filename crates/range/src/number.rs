//! The integers that can be keys.

/// An integer of up to 64 bits, signed or not. A value is one key at every width.
pub trait Number: Copy {
    /// Its value.
    fn value(self) -> i128;
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn value(self) -> i128 {
                self as i128
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, i128);

impl<N: Number> Number for &N {
    #[inline(always)]
    fn value(self) -> i128 {
        (*self).value()
    }
}

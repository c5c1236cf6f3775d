//! Any bytes as each of the other systems' filters.
#![no_main]

use bloomlab::interop::systems::{Extras, System};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let extras = Extras { siphash_key: Some([7; 16]), ..Extras::default() };
    for system in System::ALL {
        let Ok(filter) = system.read(bytes, &extras) else { continue };
        let copy = system.read(&filter.to_bytes(), &extras).unwrap();
        assert_eq!(copy.contains(b"key"), filter.contains(b"key"));
        assert_eq!(copy.describe(), filter.describe());
        assert!(!filter.implied_fpr().is_nan());
    }
});

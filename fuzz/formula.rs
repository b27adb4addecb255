#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(wavefold_fuzz::formula(text)));

//! Writes the JavaScript for a built module, as `wasm-bindgen --target web MODULE --out-dir FOLDER` would.

#[cfg(not(target_family = "wasm"))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [module, folder] =
        [1, 2].map(|number| std::env::args_os().nth(number).ok_or("give a module and a folder"));
    Ok(wasm_bindgen_cli_support::Bindgen::new().input_path(module?).web(true)?.generate(folder?)?)
}

#[cfg(target_family = "wasm")]
fn main() {}

//! A sum, a filter and a sort in a browser, where every call that waits must be its `_async` twin.

#![cfg(target_family = "wasm")]

use wasm_bindgen::prelude::*;
use wavefold::Engine;

/// The sum of `values`, then those above `least`, then all of them in order.
#[wasm_bindgen(getter_with_clone)]
pub struct Answers {
    pub sum: f32,
    pub kept: Vec<f32>,
    pub sorted: Vec<f32>,
    /// What a blocking call says.
    pub refusal: Option<String>,
}

#[wasm_bindgen]
pub async fn compute(values: Vec<f32>, least: f32) -> Result<Answers, JsError> {
    let engine = Engine::gpu_async().await?;
    let x = engine.upload_async(&values).await?;
    let sum = engine.scalar_async(&x.sum()).await?;
    let refusal = engine.read(&x).err().map(|error| error.to_string());
    let (kept, sorted) = engine.read_async((&x.filter(&x.gt(least)), &x.sort())).await?;
    Ok(Answers { sum, kept, sorted, refusal })
}

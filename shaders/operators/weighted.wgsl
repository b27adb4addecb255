// A sum of products, as in a filter. It is gathered only within a thread, a term at a time, and the generated code
// passes over a term whose weight is zero. Each multiplication may be fused with its addition.

fn weighted_identity_T() -> T { return T(); }
fn weighted_absorb_T(state: T, value: T, weight: T) -> T { return plus_T(times_T(value, weight), state); }
fn weighted_finish_T(state: T) -> T { return add_T(state, T()); }

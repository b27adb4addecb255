use wavefold::{Array, Engine, Error, Result};

use crate::{assert_fails, fresh};

const MIB: u64 = 1 << 20;

#[test]
fn a_request_past_the_budget_fails_and_the_engine_goes_on() -> Result<()> {
    let engine = Engine::builder().memory_budget(MIB).gpu()?;
    assert_fails(engine.upload(&vec![0_u8; 2 << 20]), &["2097152", "1048576"]);
    assert!(matches!(engine.eval(&Array::<f32>::zeros([1 << 30])), Err(Error::OverBudget { .. })));
    assert_eq!(engine.scalar(&engine.upload(&[1_i32, 2, 3])?.sum())?, 6);
    // Idle buffers make way, and the whole budget can be used.
    for bytes in [700_000, 1 << 20, 900_000] {
        engine.eval(&Array::<u8>::ones([bytes])).map(drop)?;
        assert!(engine.stats().idle_bytes <= MIB);
    }
    Ok(())
}

#[test]
fn memory_is_flat_without_reads() -> Result<()> {
    let engine = fresh();
    let block = vec![7_u8; 1 << 20];
    for _ in 0..2000 {
        engine.upload(&block).map(drop)?;
        assert!(engine.stats().staging_bytes < 256 * MIB);
    }
    assert_eq!(engine.stats().peak_bytes, MIB);

    let mut x = engine.upload(&[0.0_f32])?;
    let before = engine.stats();
    for _ in 0..100_000 {
        x = engine.eval(&(x + 1.0))?;
    }
    let after = engine.stats();
    assert!(
        after.buffers_created - before.buffers_created <= 2 && after.submissions - before.submissions < 1000
    );
    assert_eq!(engine.scalar(&x)?, 100_000.0);
    Ok(())
}

#[test]
fn changing_sizes_do_not_pile_up() -> Result<()> {
    let engine = fresh();
    for megabytes in (20..90).step_by(6) {
        engine.eval(&Array::<u64>::ones([megabytes << 17])).map(drop)?;
    }
    assert!(engine.stats().idle_bytes <= (256 + 96) * MIB);
    engine.trim();
    assert_eq!((engine.stats().idle_bytes, engine.stats().used_bytes), (0, 0));
    Ok(())
}

#[test]
fn a_transfer_larger_than_the_staging_arrives_whole() -> Result<()> {
    let engine = fresh();
    let values: Vec<u32> = (0..75_000_001_u32).map(|index| index.wrapping_mul(2_654_435_761)).collect();
    assert!(engine.read(&engine.upload(&values)?)? == values);
    assert!(engine.stats().staging_bytes < 256 * MIB);
    Ok(())
}

use wavefold::wgpu::BufferUsages;
use wavefold::{Array, Engine, Error, Result, Structs};

use super::Host;
use crate::assert_fails;

#[test]
fn a_buffer_that_will_not_do_says_what_to_change() -> Result<()> {
    let host = Host::new(false);
    let (engine, buffer) = (&host.engine, host.buffer(&[0.0_f32; 4]));
    let [vertices, copied] =
        [BufferUsages::VERTEX, BufferUsages::COPY_DST].map(|usage| host.empty(16, usage));
    assert_fails(engine.wrap::<f32>(&vertices, 4), &["STORAGE", "VERTEX", file!()]);
    assert_fails(engine.wrap::<f32>(&buffer, 5), &["too small", "20", "16"]);
    assert_fails(engine.wrap::<f32>(&buffer, usize::MAX), &["too small"]);
    assert_fails(engine.wrap_at::<f32>(&buffer, u64::MAX - 3, 1), &["too small"]);
    assert_fails(engine.wrap_at::<u64>(&buffer, 4, 1), &["multiple of 8"]);
    assert_fails(engine.wrap::<u8>(&host.empty(5, BufferUsages::STORAGE), 5), &["need 8 bytes"]);
    assert_fails(engine.wrap_structs::<[f32; 3]>(&buffer, 2), &["2 structs", "24"]);
    assert_fails(engine.wrap_structs::<[u8; 3]>(&buffer, 2), &["multiple of 4", "not 3", file!()]);

    let x = host.wrap(&buffer);
    let write = |array: &Array<f32>, buffer, offset| engine.plan().write(array, buffer, offset).build();
    assert_fails(write(&x, &vertices, 0), &["STORAGE or COPY_DST", file!()]);
    assert_fails(write(&x.filter(&x.gt(0.0)), &copied, 0), &["usage STORAGE;"]);
    assert_fails(write(&x, &buffer, 4), &["too small", "20", "16"]);
    assert_fails(write(&x.filter(&x.gt(0.0)), &buffer, 4), &["up to 4 elements"]);
    assert_fails(write(&x.sum(), &buffer, 2), &["multiples of 4"]);
    assert_fails(write(&(&x + Array::zeros([3])), &buffer, 0), &["[4]", "[3]"]);
    assert_fails(engine.to_buffer(&x, BufferUsages::MAP_READ), &["mappable"]);
    assert_fails(
        engine.to_buffer(&Array::<f32>::zeros([1 << 27]), BufferUsages::VERTEX),
        &["max_buffer_size"],
    );

    let other = Engine::from_wgpu(&host.device, &host.queue)?;
    assert!(matches!(other.plan().write(&x, &copied, 0).build(), Err(Error::ForeignArray)));
    let elsewhere = Host::new(false);
    assert_fails(write(&x, &elsewhere.buffer(&[0.0_f32; 4]), 0), &["Device"]);
    assert_eq!(host.read(&buffer), [0.0; 4]);
    Ok(())
}

#[test]
fn overlapping_writes_are_refused_and_interleaved_ones_are_not() -> Result<()> {
    let host = Host::new(false);
    let (plan, buffer, one) = (|| host.engine.plan(), host.buffer(&[0.0_f32; 8]), Array::scalar(1.0_f32));
    let pairs = host.engine.wrap_structs::<[f32; 2]>(&buffer, 4)?;
    assert_fails(
        plan().write(&Array::<f32>::ones([2]), &buffer, 0).write(&one, &buffer, 4).build(),
        &["overlaps"],
    );
    assert_fails(
        plan().write_field(&one, &pairs, |pair| &pair[0]).write_field(&one, &pairs, |pair| pair).build(),
        &["overlaps"],
    );
    assert_fails(
        plan().write_field(&one, &pairs, |pair| &pair[0]).write(&one, &buffer, 8).build(),
        &["overlaps"],
    );
    plan().write(&one, &buffer, 0).write(&one, &buffer, 4).build()?;
    plan().write_field(&one, &pairs, |pair| &pair[0]).write_field(&one, &pairs, |pair| &pair[1]).build()?;

    assert_fails(
        plan().write_field(&Array::ones([3]), &pairs, |pair| &pair[0]).build(),
        &["[3]", "[4]", file!()],
    );
    for structs in [pairs.head(2), Structs::zeroed(4)] {
        assert_fails(plan().write_field(&one, &structs, |pair| &pair[0]).build(), &["wrapped structs"]);
    }
    assert_fails(host.engine.read(&pairs.field(|_| &1.0_f32)), &["part of the struct", file!()]);
    Ok(())
}

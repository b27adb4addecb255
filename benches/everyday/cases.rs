//! The expressions. `torch_cases.txt` has the same work for PyTorch, under the same names.

use wavefold::{AnyArray, Array, Axes, Bins, Csr, Edge, Order, Scan, f16};

use crate::data::Data;

const N: usize = 1 << 26;

/// Builds the expression anew from inputs that are on the device.
pub(crate) type Job = Box<dyn Fn() -> Vec<AnyArray>>;

pub(crate) struct Case {
    pub(crate) name: &'static str,
    pub(crate) prepare: fn(&mut Data<'_>) -> wavefold::Result<Job>,
}

/// The row and the column at each place of a square, turned a little and shrunk about its middle.
fn turned(side: usize) -> Array<f32> {
    let middle = (side - 1) as f32 / 2.0;
    let x = Array::<f32>::arange(side) - middle;
    let y = x.insert_axis(1);
    Array::stack([&y * 0.9 - &x * 0.1, &x * 0.9 + &y * 0.1], 2) + middle
}

/// A million matrices that are far from singular.
fn regular(data: &mut Data<'_>, side: usize) -> Array<f32> {
    let (noise, numbers) = (data.floats(&[1 << 20, side, side]), Array::<u32>::arange(side));
    data.keep(noise + numbers.insert_axis(1).eq(&numbers).cast::<f32>() * side as f32)
}

/// A square matrix with `each` values in a row.
fn even_rows(data: &mut Data<'_>, side: usize, each: usize) -> Csr<f32> {
    let columns = data.below(&[side, each], side as u32).sort().flatten();
    let [offsets, columns] = [Array::arange(side + 1) * each as u32, columns].map(|array| data.keep(array));
    Csr::new([side; 2], &offsets, &columns, &data.floats(&[side * each]))
}

/// One whose rows' lengths follow Zipf's law, in a random order.
fn skewed_rows(data: &mut Data<'_>, side: usize) -> Csr<f32> {
    let lengths = Vec::from_iter((1..=side as u32).map(|rank| (3_000_000 / rank).min(side as u32)));
    let count = lengths.iter().sum::<u32>() as usize;
    let ends = Array::from_vec(lengths).sort_by_key(&data.floats(&[side])).cumsum();
    let offsets = data.keep(ends.pad([(1, 0)], 0));
    Csr::new([side; 2], &offsets, &data.below(&[count], side as u32), &data.floats(&[count]))
}

/// Each case is its name, its inputs in brackets, and its results.
macro_rules! cases {
    ($data:ident; $($name:ident [$($input:ident = $make:expr),*] $($result:expr),+;)*) => {
        vec![$(Case {
            name: stringify!($name),
            prepare: |$data| {
                $(let $input = $make;)*
                $data.finish()?;
                Ok(Box::new(move || vec![$($result.into()),+]))
            },
        }),*]
    };
}

/// The part of `grid` from `corner` on that is `less` shorter along each axis.
fn window(grid: &Array<f32>, corner: &[usize], less: usize) -> Array<f32> {
    let shape = grid.shape().unwrap_or_default();
    let cut = |part: Array<f32>, (axis, (&start, &size)): (isize, (&usize, &usize))| {
        part.slice(axis, start..start + size - less)
    };
    (0..).zip(corner.iter().zip(shape)).fold(grid.clone(), cut)
}

fn total(parts: impl Iterator<Item = Array<f32>>) -> Array<f32> {
    parts.reduce(|sum, part| sum + part).unwrap_or_else(|| Array::zeros([]))
}

pub(crate) fn all() -> Vec<Case> {
    cases! { data;
        add_odd [a = data.floats(&[8191, 8193]), b = data.floats(&[8191, 8193])] &a + &b;
        bias_xyz [a = data.floats(&[N / 4, 3]), v = data.floats(&[3])] &a + &v;
        scale_rows_odd [a = data.floats(&[8191, 8193]), c = data.floats(&[8191, 1])] &a * &c;
        outer_add [a = data.floats(&[8000, 1]), b = data.floats(&[1, 8000])] &a + &b;
        diff [a = data.floats(&[N])] a.diff(0);
        every_second [a = data.floats(&[N])] a.step_by(0, 2) * 2.0;
        reverse [a = data.floats(&[N])] a.flip(0);
        crop [a = data.floats(&[8192, 8192])] a.slice(0, 100..8000).slice(1, 101..8002) * 2.0;
        hwc_to_chw_u8 [a = data.bytes(&[4320, 7680, 3])] a.permute([2, 0, 1]).cast::<f32>() * 0.5;
        chw_to_hwc_u8 [a = data.floats(&[3, 4320, 7680])] (a.permute([1, 2, 0]) * 255.0).cast::<u8>();
        rgb_to_grey_u8 [a = data.bytes(&[4320, 7680, 3]), w = data.floats(&[3])] (a.cast::<f32>() * &w).sum_axis(2);
        permute_4d [a = data.floats(&[64, 128, 96, 80])] a.permute([0, 2, 3, 1]) * 2.0;
        transpose_batch_8x8 [a = data.floats(&[1 << 20, 8, 8])] a.swap_axes(1, 2) * 2.0;
        transpose_u8 [a = data.bytes(&[16000, 16000])] a.transpose();
        symmetrise [a = data.floats(&[8000, 8000])] &a + &a.transpose();
        concat_2 [a = data.floats(&[N / 2 + 1]), b = data.floats(&[N / 2])] Array::concatenate([&a, &b], 0);
        concat_16 [p = (0..16).map(|_| data.floats(&[N / 16])).collect::<Vec<_>>()] Array::concatenate(&p, 0);
        concat_columns [a = data.floats(&[N / 64, 30]), b = data.floats(&[N / 64, 34])] Array::concatenate([&a, &b], 1);
        stack_xyz [a = data.floats(&[N / 4]), b = data.floats(&[N / 4]), c = data.floats(&[N / 4])] Array::stack([&a, &b, &c], 1);
        pad_2d [a = data.floats(&[8000, 8000])] a.pad([(3, 3), (3, 3)], 0.0);
        roll_2d [a = data.floats(&[8000, 8000])] a.roll(0, 5).roll(1, 7);
        add_u8 [a = data.bytes(&[4 * N]), b = data.bytes(&[4 * N])] &a + &b;
        axpy_f16 [a = data.halves(&[2 * N]), b = data.halves(&[2 * N])] &a * f16::from_f32(0.5) + &b;
        axpy_f64 [a = data.doubles(&[N / 2]), b = data.doubles(&[N / 2])] &a * 0.5 + &b;
        div_i32 [a = data.ints(&[N]), b = data.ints(&[N])] a.div_floor(&b);
        mod_i64 [a = data.longs(&[N / 2])] a.mod_floor(1_000_003);
        div_f32 [a = data.floats(&[N]), b = data.floats(&[N])] &a / &(&b + 1.0);
        sin_cos [a = data.floats(&[N])] (&a * 100.0).sin() * (&a * 50.0).cos();
        gamma [a = data.floats(&[N])] a.pow(0.4545);
        gelu [a = data.floats(&[N])] &a * 0.5 * ((&a * 0.70710677).erf() + 1.0);
        haversine [a = data.floats(&[N]), b = data.floats(&[N])] ((&a * 0.5).sin().square() + a.cos() * 0.3 * (&b * 0.5).sin().square()).sqrt().asin();
        random_uniform [] Array::<f32>::random_uniform([N], 1);
        random_normal [] Array::<f32>::random_normal([N], 1);
        laplace_2d [a = data.floats(&[8192, 8192])] total([[0, 1], [2, 1], [1, 0], [1, 2]].iter().map(|at| window(&a, at, 2))) - window(&a, &[1, 1], 2) * 4.0;
        laplace_periodic [a = data.floats(&[8192, 8192])] a.roll(0, 1) + a.roll(0, -1) + a.roll(1, 1) + a.roll(1, -1) - &a * 4.0;
        laplace_3d [a = data.floats(&[400, 400, 400])] total([[0, 1, 1], [2, 1, 1], [1, 0, 1], [1, 2, 1], [1, 1, 0], [1, 1, 2]].iter().map(|at| window(&a, at, 2))) - window(&a, &[1, 1, 1], 2) * 6.0;
        box_5x5 [a = data.floats(&[8192, 8192])] total((0..25).map(|k| window(&a, &[k / 5, k % 5], 4)));
        pool_2x2 [a = data.floats(&[8192, 8192])] a.reshape([4096, 2, 4096, 2]).mean_axis([1, 3]);
        sum_rows_3 [a = data.floats(&[N / 4, 3])] a.sum_axis(1);
        sum_rows_100 [a = data.floats(&[600_000, 100])] a.sum_axis(1);
        sum_rows_1001 [a = data.floats(&[60_000, 1001])] a.sum_axis(1);
        sum_middle [a = data.floats(&[250, 500, 500])] a.sum_axis(1);
        sum_outer_axes [a = data.floats(&[64, 128, 96, 80])] a.sum_axis([0, 2, 3]);
        bounding_box [a = data.floats(&[N / 4, 3])] a.min_axis(0), a.max_axis(0);
        argmax_rows [a = data.floats(&[60_000, 1000])] a.argmax_axis(1);
        argmax_columns [a = data.floats(&[60_000, 1000])] a.argmax_axis(0);
        standardise_columns [a = data.floats(&[600_000, 100])] (&a - a.mean_axis(0)) / a.std_axis(0);
        channel_mean_u8 [a = data.bytes(&[4320, 7680, 3])] a.mean_axis([0, 1]);
        layer_norm_768 [a = data.floats(&[80_000, 768])] (&a - a.mean_axis(Axes::keep(1))) / (a.var_axis(Axes::keep(1)) + 1e-5).sqrt();
        softmax_50257 [a = data.floats(&[1024, 50_257])] a.softmax(1);
        softmax_10 [a = data.floats(&[6_000_000, 10])] a.softmax(1);
        softmax_columns [a = data.floats(&[1000, 60_000])] a.softmax(0);
        normalise_xyz [a = data.floats(&[N / 4, 3])] &a / a.norm_axis(Axes::keep(1));
        sum_f64 [a = data.doubles(&[N])] a.sum();
        sum_f16 [a = data.halves(&[2 * N])] a.sum();
        nearest_centre [a = data.floats(&[1 << 20, 1, 3]), c = data.floats(&[1, 64, 3])] (&a - &c).square().sum_axis(2).argmin_axis(1);
        n_body [p = data.floats(&[8192, 3])] { let r = p.insert_axis(0) - p.insert_axis(1); let s = r.square().sum_axis(Axes::keep(2)) + 0.01; (&r / (&s * s.sqrt())).sum_axis(1) };
        cumsum_rows [a = data.floats(&[8000, 8000])] a.cumsum_with(Scan::inclusive().axis(1));
        cumsum_rows_16 [a = data.floats(&[N / 16, 16])] a.cumsum_with(Scan::inclusive().axis(1));
        cumsum_columns [a = data.floats(&[8000, 8000])] a.cumsum_with(Scan::inclusive().axis(0));
        cumsum_i64 [a = data.longs(&[N / 2])] a.cumsum();
        cumsum_f64 [a = data.doubles(&[N / 2])] a.cumsum();
        filter_rare [a = data.floats(&[N])] a.filter(&a.lt(0.01));
        filter_points [a = data.floats(&[N / 4, 3])] a.filter_axis(0, &a.index_axis(1, 2).lt(0.5));
        unique_1000 [a = data.below(&[N], 1000)] a.unique();
        run_lengths [a = { let made = data.below(&[N], 1 << 20).sort(); data.keep(made) }] a.run_lengths().1;
        sort_f32 [a = data.floats(&[N])] a.sort();
        sort_i64 [a = data.longs(&[N / 2])] a.sort();
        argsort_i64 [a = data.longs(&[N / 2])] a.argsort();
        argsort_u8 [a = data.bytes(&[N])] a.argsort();
        argsort_10k [a = data.floats(&[10_000])] a.argsort();
        argsort_200k [a = data.floats(&[200_000])] a.argsort();
        sort_rows_32 [a = data.floats(&[N / 32, 32])] a.sort_with(Order::ascending().axis(1));
        sort_rows_1000 [a = data.floats(&[60_000, 1000])] a.sort_with(Order::ascending().axis(1));
        sort_rows_3000 [a = data.floats(&[20_000, 3000])] a.sort_with(Order::ascending().axis(1));
        sort_columns [a = data.floats(&[600_000, 100])] a.sort_with(Order::ascending().axis(0));
        top10_rows [a = data.floats(&[1024, 50_257])] a.top_k(10).1;
        top5_rows_100 [a = data.floats(&[600_000, 100])] a.top_k(5).1;
        top_100k [a = data.floats(&[N])] a.top_k(100_000).1;
        median_of_frames [a = data.floats(&[9, 2160, 3840])] a.median_axis(0);
        median_rows [a = data.floats(&[6000, 10_001])] a.median_axis(1);
        quartiles [a = data.floats(&[N / 4])] a.quantiles([0.05, 0.25, 0.5, 0.75, 0.95]);
        gather_random [a = data.floats(&[N]), i = data.below(&[N], N as u32)] a.gather(&i);
        gather_rows_128 [a = data.floats(&[500_000, 128]), i = data.below(&[500_000], 500_000)] a.gather_axis(0, &i);
        lookup_u8 [t = data.bytes(&[256]), a = data.bytes(&[4 * N])] t.gather(&a.cast());
        scatter_permutation [a = data.floats(&[N]), i = { let made = data.floats(&[N]).argsort(); data.keep(made) }] Array::<f32>::zeros([N]).scatter(&i, &a);
        scatter_few [a = data.floats(&[N]), i = data.below(&[1000], N as u32)] a.scatter(&i, 0.0);
        searchsorted [t = { let made = data.floats(&[1 << 20]).sort(); data.keep(made) }, a = data.floats(&[N])] t.searchsorted(&a);
        bincount_u8 [a = data.bytes(&[4 * N])] a.bincount(256);
        bincount_65536 [a = data.below(&[N], 65_536)] a.bincount(65_536);
        histogram_2d [a = data.floats(&[N]), b = data.floats(&[N])] a.histogram2d(&Bins::even(512, 0.0, 1.0), &b, &Bins::even(512, 0.0, 1.0));
        segment_sums_32 [a = data.floats(&[N]), o = data.keep(Array::<u32>::arange(N / 32 + 1) * 32)] a.sum_segments(&o);
        group_sums_1000 [a = data.floats(&[N]), k = data.below(&[N], 1000)] Array::<f32>::zeros([1000]).scatter_add(&k, &a);
        matmul_512 [a = data.floats(&[512, 512]), b = data.floats(&[512, 512])] a.matmul(&b);
        matmul_1001 [a = data.floats(&[1001, 1001]), b = data.floats(&[1001, 1001])] a.matmul(&b);
        transform_xyz [a = data.floats(&[N / 4, 3]), m = data.floats(&[3, 3])] a.matmul(&m);
        matmul_batch_4x4 [a = data.floats(&[1 << 21, 4, 4]), b = data.floats(&[1 << 21, 4, 4])] a.matmul(&b);
        matmul_attention [a = data.floats(&[96, 512, 64]), b = data.floats(&[96, 512, 64])] a.matmul(&b.swap_axes(1, 2));
        matmul_16_queries [a = data.floats(&[200_000, 384]), b = data.floats(&[384, 16])] a.matmul(&b);
        matmul_f64 [a = data.doubles(&[2048, 2048]), b = data.doubles(&[2048, 2048])] a.matmul(&b);
        exp_sin_f64 [a = data.doubles(&[N / 2])] a.exp() * a.sin();
        correlate_5x5 [a = data.floats(&[8192, 8192]), k = data.floats(&[5, 5])] a.correlate(&k, 0.0);
        gaussian_25 [a = data.floats(&[8192, 8192]), k = data.floats(&[1, 25])] a.correlate(&k, 0.0).correlate(&k.transpose(), 0.0);
        resize_half [a = data.floats(&[4, 2160, 3840])] a.resample([4, 1080, 1920]);
        sample_bilinear [a = data.floats(&[4096, 4096]), at = data.keep(turned(4096))] a.sample([at.index_axis(2, 0), at.index_axis(2, 1)], Edge::Clamp);
        dilate_7x7 [a = data.floats(&[8192, 8192])] a.maximum_filter([7, 7], f32::NEG_INFINITY);
        scatter_add_1m [a = data.floats(&[N]), k = data.below(&[N], 1 << 20)] Array::<f32>::zeros([1 << 20]).scatter_add(&k, &a);
        scatter_add_rows [a = data.floats(&[1 << 20, 64]), k = data.below(&[1 << 20], 256)] Array::<f32>::zeros([256, 64]).scatter_add_axis(0, &k, &a);
        repeat_by_counts [a = data.floats(&[N / 8]), k = data.below(&[N / 8], 16)] a.repeat(&k, N);
        spmv_32 [m = even_rows(data, 1 << 21, 32), x = data.floats(&[1 << 21])] m.matmul(&x);
        spmv_skewed [m = skewed_rows(data, 1 << 21), x = data.floats(&[1 << 21])] m.matmul(&x);
        isin [a = data.below(&[N / 4], 1 << 30), b = data.below(&[1 << 20], 1 << 30)] a.isin(&b);
        solve_batch_3x3 [a = regular(data, 3), b = data.floats(&[1 << 20, 3, 1])] a.solve(&b);
        inverse_batch_4x4 [a = regular(data, 4)] a.inv();
        fft_rows_1024 [a = data.floats(&[N / 2048, 1024, 2])] Array::from_pairs(&a).fft(1).to_pairs();
        fft_rows_1000 [a = data.floats(&[32_000, 1000, 2])] Array::from_pairs(&a).fft(1).to_pairs();
        fft_rows_1009 [a = data.floats(&[32_000, 1009, 2])] Array::from_pairs(&a).fft(1).to_pairs();
        fft_long [a = data.floats(&[1 << 24, 2])] Array::from_pairs(&a).fft(0).to_pairs();
        rfft_2d [a = data.floats(&[4096, 4096])] a.rfft([0, 1]).to_pairs();
        fft_3d [a = data.floats(&[256, 256, 256, 2])] Array::from_pairs(&a).fft([0, 1, 2]).to_pairs();
        spectrogram [a = data.floats(&[N / 4]), w = data.floats(&[1024])] (a.windows([1024]).step_by(0, 256) * &w).rfft(1).abs().log();
    }
}

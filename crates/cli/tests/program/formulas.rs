//! What formulas give. The values are NumPy 2's, except in the last test.

use crate::folder::{Folder, npy};

#[test]
fn operators_follow_python() {
    Folder::stocked().expect(&[
        ("-2**2", "int64 [] [-4]"),
        ("2**3**2", "int64 [] [512]"),
        ("-7 // 2", "int64 [] [-4]"),
        ("7 % -2", "int64 [] [-1]"),
        ("1 + 2 * 3 << 1", "int64 [] [14]"),
        ("+True", "int64 [] [1]"),
        ("0O17 + 0B11 + 0xf + 1_000", "int64 [] [1033]"),
        ("-v**2", "float32 [3] [-1.0,-4.0,-12.25]"),
        ("-m[0] // 2", "int32 [3] [-1,-3,-2]"),
        ("-m[0] % 4", "int32 [3] [3,3,1]"),
        ("m[0] / 2", "float64 [3] [0.5,2.5,1.5]"),
        ("u + 1", "uint8 [3] [1,8,0]"),
        ("-u", "uint8 [3] [0,249,1]"),
        ("~b", "bool [3] [false,true,false]"),
        ("b + b", "bool [3] [true,false,true]"),
        ("d**3", "float64 [2] [3.375,-64.0]"),
        ("(v > 1) & (v < 3)", "bool [3] [false,true,false]"),
        ("f != f", "bool [4] [false,true,false,false]"),
    ]);
}

#[test]
fn masks_totals_sorts_and_histograms_follow_numpy() {
    Folder::stocked().expect(&[
        ("v[v > 1]", "float32 [2] [2.0,3.5]"),
        ("v[v > 1][-1] * len(v[v > 9])", "float32 [] [0.0]"),
        ("m[:, [True, False, True]][0]", "int32 [2] [1,3]"),
        ("cumsum(u)", "uint64 [3] [0,7,262]"),
        ("sort(m[0])", "int32 [3] [1,3,5]"),
        ("argsort(m[0])", "int64 [3] [0,2,1]"),
        ("median(v)", "float32 [] [2.0]"),
        ("percentile(m[0], [25, 100])", "float64 [2] [2.0,5.0]"),
        ("unique([3, 1, 3])", "int64 [2] [1,3]"),
        ("bincount(m[0])", "int64 [6] [0,1,0,1,0,1]"),
        ("histogram(int32([2, 3, 6, 7, 11]), 7, (0, 12))[0]", "int64 [7] [0,2,0,1,1,0,1]"),
        ("histogram(v, 2)[0]", "int64 [2] [2,1]"),
        ("histogram(v, 2)[1]", "float32 [3] [1.0,2.25,3.5]"),
        ("histogram([.1, .2, .3, .7, 1.], 3)[0]", "int64 [3] [3,0,2]"),
        ("histogram(m, 2)[1]", "float64 [3] [1.0,3.5,6.0]"),
        ("histogram(m, [0, 4, 6])[1]", "int64 [3] [0,4,6]"),
        ("histogram([7, 7], 2)[1]", "float64 [3] [6.5,7.0,7.5]"),
        ("quantile([0, inf], [0.4, 0.6])", "float64 [2] [inf,inf]"),
        ("unique_counts([1, nan, 1, nan])[0]", "float64 [3] [1.0,nan,nan]"),
        ("unique_counts([1, nan, 1, nan])[1]", "int64 [3] [2,1,1]"),
        ("unique([1, nan, 1, nan], return_counts=True)[1]", "int64 [2] [2,2]"),
    ]);
}

#[test]
fn indices_and_counts_are_signed_and_wide() {
    Folder::stocked().with("n", &npy("<f8", "(3,)", &[9.0_f64, 1.0, 3.0])).expect(&[
        ("argmax(n) - 1", "int64 [] [-1]"),
        ("n[argmax(n) - 1]", "float64 [] [3.0]"),
        ("count_nonzero(n > 5) - count_nonzero(n < 5)", "int64 [] [-1]"),
        ("diff(argsort(n))", "int64 [2] [1,-2]"),
        ("argmax([0, 5]) - 2 < 0", "bool [] [true]"),
        ("nanargmin(f) - 1", "int64 [] [-1]"),
        ("sum(bincount(zeros(70000, int32))**2)", "int64 [] [4900000000]"),
        ("searchsorted(v, 0) - 1", "int64 [] [-1]"),
        ("nonzero(u)[0] - 2", "int64 [2] [-1,0]"),
        ("flatnonzero(u) - 2", "int64 [2] [-1,0]"),
        ("top_k(n, 1)[1] - 1", "int64 [1] [-1]"),
        ("n[int(argmin(n)):]", "float64 [2] [1.0,3.0]"),
    ]);
}

#[test]
fn shifts_and_products_lose_nothing_on_the_way() {
    Folder::stocked().expect(&[
        ("u >> 8", "uint8 [3] [0,0,0]"),
        ("u << 9", "uint8 [3] [0,0,0]"),
        ("int8([-128, 64, -1, 3]) >> int8([8, 70, -1, 1])", "int8 [4] [-1,0,-1,1]"),
        ("1 << int64([63, 64, -1])", "int64 [3] [-9223372036854775808,0,0]"),
        ("round(prod(tile(float32([10, 0.1]), 1000)), 3)", "float32 [] [1.0]"),
        ("prod(tile([2.0, 0.5], 20000))", "float64 [] [1.0]"),
        ("prod(arange(100, dtype=float32))", "float32 [] [0.0]"),
        ("prod(arange(1000.))", "float64 [] [0.0]"),
        ("cumprod(arange(100000.))[-1]", "float64 [] [0.0]"),
        ("cumsum(int32([2**30] * 2), dtype=int32)", "int32 [2] [1073741824,-2147483648]"),
    ]);
}

#[test]
fn types_meet_as_in_numpy() {
    Folder::stocked().expect(&[
        ("v * 2.5", "float32 [3] [2.5,5.0,8.75]"),
        ("u * 0.5", "float64 [3] [0.0,3.5,127.5]"),
        ("u + int8(1)", "int16 [3] [1,8,256]"),
        ("v + m[0]", "float64 [3] [2.0,7.0,6.5]"),
        ("v + u", "float32 [3] [1.0,9.0,258.5]"),
        ("uint32(1) + int8(1)", "int64 [] [2]"),
        ("uint64(1) + int64(1)", "float64 [] [2.0]"),
        ("b + 1", "int64 [3] [2,1,2]"),
        ("b**2", "int8 [3] [1,0,1]"),
        ("u < 300", "bool [3] [true,true,true]"),
        ("uint64(2**63) > int64(-1)", "bool [] [true]"),
        ("sqrt(uint8(9))", "float16 [] [3.0]"),
        ("hypot(int8(3), uint8(4))", "float16 [] [5.0]"),
        ("add(True, True)", "bool [] [true]"),
        ("divide(1, 0)", "float64 [] [inf]"),
        ("v * sqrt(4)", "float64 [3] [2.0,4.0,7.0]"),
        ("v * float(sqrt(4))", "float32 [3] [2.0,4.0,7.0]"),
        ("v * float(max(m))", "float32 [3] [6.0,12.0,21.0]"),
        ("v * int(2.5)", "float32 [3] [2.0,4.0,7.0]"),
        ("u.astype('<f4')", "float32 [3] [0.0,7.0,255.0]"),
    ]);
}

#[test]
fn known_scalars_have_every_float64_function() {
    Folder::stocked().expect(&[
        ("log2(sqrt(64))", "float64 [] [3.0]"),
        ("exp(-sqrt(0))", "float64 [] [1.0]"),
        ("sin(radians(90))", "float64 [] [1.0]"),
        ("sqrt(16)**1.5", "float64 [] [8.0]"),
        ("log2(float64(8))", "float64 [] [3.0]"),
    ]);
}

#[test]
fn indexing() {
    Folder::stocked().expect(&[
        ("x[-1, -1, -1]", "int64 [] [23]"),
        ("x[0, :, 1]", "int64 [3] [1,5,9]"),
        ("x[1, 0, ::-2]", "int64 [2] [15,13]"),
        ("x[0, 0, 9:-9:-1]", "int64 [4] [3,2,1,0]"),
        ("x[:, 5:]", "int64 [2,0,4] []"),
        ("x[..., None, 0]", "int64 [2,3,1] [0,4,8,12,16,20]"),
        ("m[:, [-1, 0]]", "int32 [2,2] [3,1,6,4]"),
        ("m[[0, 1], [2, 0]]", "int32 [2] [3,4]"),
        ("x[0, :, [1, 2]]", "int64 [2,3] [1,5,9,2,6,10]"),
        ("x[:, [[0], [2]], [1, 3]]", "int64 [2,2,2] [1,3,9,11,13,15,21,23]"),
        ("v[argmax(v)]", "float32 [] [3.5]"),
        ("m[[]]", "int32 [0,3] []"),
        ("take(m, [1, -1])", "int32 [2] [5,6]"),
    ]);
}

#[test]
fn tuples_and_lists_are_pythons() {
    Folder::stocked().expect(&[
        ("[1, 2] + [3]", "int64 [3] [1,2,3]"),
        ("[1, 2] * 2", "int64 [4] [1,2,1,2]"),
        ("v + [1, 2, 3]", "float64 [3] [2.0,4.0,6.5]"),
        ("zeros((1,) * 3)", "float64 [1,1,1] [0.0]"),
        ("m.reshape(m.shape[::-1])", "int32 [3,2] [1,5,3,4,2,6]"),
        ("m.reshape(x.shape[:1] + (-1,))", "int32 [2,3] [1,5,3,4,2,6]"),
        ("[1, 2, 3, 4, 5][3::-2]", "int64 [2] [4,2]"),
        ("[[1, 2], [3, 4.5]]", "float64 [2,2] [1.0,2.0,3.0,4.5]"),
        ("[[1, 2], [3, m[0, 1]]]", "int64 [2,2] [1,2,3,5]"),
    ]);
}

#[test]
fn reductions() {
    Folder::stocked().expect(&[
        ("sum(u)", "uint64 [] [262]"),
        ("sum(u, dtype=uint8)", "uint8 [] [6]"),
        ("sum(b)", "int64 [] [2]"),
        ("sum(x, axis=(0, -1), keepdims=True)", "int64 [1,3,1] [60,92,124]"),
        ("m.prod(0)", "int64 [3] [4,10,18]"),
        ("mean(m)", "float64 [] [3.5]"),
        ("var(d, ddof=1)", "float64 [] [15.125]"),
        ("max(f)", "float32 [] [nan]"),
        ("nanmin(f)", "float32 [] [-1.5]"),
        ("ptp(m, 1)", "int32 [2] [4,4]"),
        ("any(b)", "bool [] [true]"),
        ("sum(v[:0])", "float32 [] [0.0]"),
        ("mean(v[:0])", "float32 [] [nan]"),
        ("dot(m, v)", "float64 [2] [21.5,29.0]"),
        ("m @ m.T", "int32 [2,2] [35,32,32,56]"),
        ("v @ m.T + 1", "float64 [2] [22.5,30.0]"),
        ("u @ u", "uint8 [] [50]"),
        ("b @ ~b", "bool [] [false]"),
        ("matmul(m[:1], x)", "int64 [2,1,4] [44,53,62,71,152,161,170,179]"),
        ("dot(m, x)[:, :, 0]", "int64 [2,2] [44,152,56,200]"),
        ("norm(v, 1)", "float32 [] [6.5]"),
        ("norm(m, inf, axis=1)", "float64 [2] [5.0,6.0]"),
        ("np.linalg.norm([3, 4], 2)", "float64 [] [5.0]"),
        ("average(m, 0, [1, 3])", "float64 [3] [3.25,2.75,5.25]"),
    ]);
}

#[test]
fn elementwise_functions() {
    Folder::stocked().expect(&[
        ("where(f > 0, f, -inf)", "float32 [4] [-inf,-inf,inf,2.5]"),
        ("clip(u, -5, 100)", "uint8 [3] [0,7,100]"),
        ("round(b)", "float16 [3] [1.0,0.0,1.0]"),
        ("round(f)", "float32 [4] [-2.0,nan,inf,2.0]"),
        ("round(m * 5, -1)", "int32 [2,3] [0,20,20,20,10,30]"),
        ("maximum(f, 0)", "float32 [4] [0.0,nan,inf,2.5]"),
        ("fmax(f, 0)", "float32 [4] [0.0,0.0,inf,2.5]"),
        ("fmin(0, f)", "float32 [4] [-1.5,0.0,0.0,0.0]"),
        ("nan_to_num(f, posinf=9)", "float32 [4] [-1.5,0.0,9.0,2.5]"),
        ("signbit(d)", "bool [2] [false,true]"),
        ("isposinf(f)", "bool [4] [false,false,true,false]"),
        ("isclose(f, f + 1e-6)", "bool [4] [true,false,true,true]"),
        ("allclose(f, f, equal_nan=True)", "bool [] [true]"),
        ("array_equal(m, v)", "bool [] [false]"),
        ("logaddexp(v, -inf)", "float32 [3] [1.0,2.0,3.5]"),
        ("v[0].view(uint32)", "uint32 [] [1065353216]"),
        ("b.view(uint8)", "uint8 [3] [1,0,1]"),
    ]);
}

#[test]
fn shapes() {
    Folder::stocked().expect(&[
        ("m.T", "int32 [3,2] [1,4,5,2,3,6]"),
        ("moveaxis(x[:1, :2, :3], (0, 1), (2, 0))", "int64 [2,3,1] [0,1,2,4,5,6]"),
        ("expand_dims(v, (-1, 0))", "float32 [1,3,1] [1.0,2.0,3.5]"),
        ("roll(m, 1)", "int32 [2,3] [6,1,5,3,4,2]"),
        ("flip(m)", "int32 [2,3] [6,2,4,3,5,1]"),
        ("diff(m)", "int32 [2,2] [4,-2,-2,4]"),
        ("pad(u, (1, 0), constant_values=9)", "uint8 [4] [9,0,7,255]"),
        ("concatenate((m, u), None)", "int32 [9] [1,5,3,4,2,6,0,7,255]"),
        ("stack([u, b], -1)", "uint8 [3,2] [0,1,7,0,255,1]"),
        ("vstack([m, u])", "int32 [3,3] [1,5,3,4,2,6,0,7,255]"),
        ("hstack([u, b])", "uint8 [6] [0,7,255,1,0,1]"),
        ("column_stack([u, b])", "uint8 [3,2] [0,1,7,0,255,1]"),
        ("tile(u, (2, 1))", "uint8 [2,3] [0,7,255,0,7,255]"),
        ("repeat(m, 2, axis=1)", "int32 [2,6] [1,1,5,5,3,3,4,4,2,2,6,6]"),
        ("append(u, b)", "uint8 [6] [0,7,255,1,0,1]"),
        ("outer(u, b[:2])", "uint8 [3,2] [0,0,7,0,255,0]"),
        ("triu(m, 1)", "int32 [2,3] [0,5,3,0,0,6]"),
        ("tril(m)", "int32 [2,3] [1,0,0,4,2,0]"),
    ]);
}

#[test]
fn edges_and_filters_follow_numpy_and_scipy() {
    Folder::stocked().expect(&[
        ("pad(u, 2, 'edge')", "uint8 [7] [0,0,0,7,255,255,255]"),
        ("pad(u, (4, 1), 'wrap')", "uint8 [8] [255,0,7,255,0,7,255,0]"),
        ("pad(u, (4, 1), 'reflect')", "uint8 [8] [0,7,255,7,0,7,255,7]"),
        ("pad(u, (4, 1), mode='symmetric')", "uint8 [8] [255,255,7,0,0,7,255,255]"),
        ("convolve(v, d)", "float64 [4] [1.5,-1.0,-2.75,-14.0]"),
        ("convolve(d, v, 'same')", "float64 [3] [1.5,-1.0,-2.75]"),
        ("correlate(m[0], m[1, :2])", "int32 [2] [14,26]"),
        ("gradient(m, axis=1)", "float64 [2,3] [4.0,1.0,-2.0,-2.0,1.0,4.0]"),
        ("gradient(v, 0.5, edge_order=2)", "float32 [3] [1.5,2.5,3.5]"),
        ("interp([0, 1.5, 9], v, m[0], right=-1)", "float64 [3] [1.0,3.0,-1.0]"),
        ("ndimage.correlate(m, [[1, 10]])", "int32 [2,3] [11,51,35,44,24,62]"),
        ("ndimage.convolve(m, [[1, 10]], mode='constant', cval=9)", "int32 [2,3] [15,53,39,42,26,69]"),
        ("ndimage.uniform_filter(v, 2, mode='wrap')", "float32 [3] [2.25,1.5,2.75]"),
        ("round(ndimage.gaussian_filter(d, 1) * 1000)", "float64 [2] [-449.0,-2051.0]"),
        ("ndimage.minimum_filter(m, 2, mode='mirror')", "int32 [2,3] [1,1,2,1,1,2]"),
        ("ndimage.maximum_filter(m, (1, 3), mode='nearest')", "int32 [2,3] [5,5,5,4,6,6]"),
        ("ndimage.median_filter(m, 3)", "int32 [2,3] [2,3,3,4,4,5]"),
        ("ndimage.map_coordinates(v, [[0.5, 2, 2.5]], order=1)", "float32 [3] [1.5,3.5,0.0]"),
        ("ndimage.map_coordinates(m, [[0.4, 3], [0.6, -1]], order=0, mode='grid-wrap')", "int32 [2] [5,6]"),
    ]);
}

#[test]
fn sets_and_small_matrices() {
    Folder::stocked().expect(&[
        ("isin(m, v)", "bool [2,3] [true,false,false,false,true,false]"),
        ("isin(f, f, invert=True)", "bool [4] [false,true,false,false]"),
        ("bincount([2, 0, 2], v)", "float64 [3] [2.0,0.0,4.5]"),
        ("bincount(m[0], weights=u, minlength=7)", "float64 [7] [0.0,0.0,0.0,255.0,0.0,7.0,0.0]"),
        ("histogram(m[0], 2, weights=v)[0]", "float32 [2] [1.0,5.5]"),
        ("histogram(v, [0, 2, 4], weights=m[1])[0]", "int32 [2] [4,8]"),
        ("unique([5, 3, 5, 4], return_inverse=True)[1]", "int64 [4] [2,0,2,1]"),
        ("unique([5, 3, 5, 4], True)[1]", "int64 [3] [1,3,0]"),
        ("union1d(u, m)", "int32 [9] [0,1,2,3,4,5,6,7,255]"),
        ("intersect1d(m, v)", "float64 [2] [1.0,2.0]"),
        ("setdiff1d(m, v)", "int32 [4] [3,4,5,6]"),
        ("lexsort((v, b))", "int64 [3] [1,0,2]"),
        ("lexsort(m)", "int64 [3] [1,0,2]"),
        ("take_along_axis(m, argsort(m), -1)", "int32 [2,3] [1,3,5,2,4,6]"),
        ("take_along_axis(m, array([-1, 0]), None)", "int32 [2] [6,1]"),
        ("repeat(v, [2, 0, 1])", "float32 [3] [1.0,1.0,3.5]"),
        ("repeat(m, b, axis=1)", "int32 [2,2] [1,3,4,6]"),
        ("repeat(u, [2])", "uint8 [6] [0,0,7,7,255,255]"),
        ("cross(m, v)", "float64 [2,3] [11.5,-0.5,-3.0,-5.0,-8.0,6.0]"),
        ("round(linalg.det(m[:, :2]))", "float64 [] [-18.0]"),
        ("linalg.inv([[0, 2], [4, 0]])", "float64 [2,2] [0.0,0.25,0.5,0.0]"),
        ("linalg.solve([[1, 1], [1, -1]], d)", "float64 [2] [-1.25,2.75]"),
    ]);
}

#[test]
fn complex_numbers_and_transforms() {
    Folder::stocked().expect(&[
        ("(1 + 2j) * (3 - 1j)", "complex128 [] [[5.0,5.0]]"),
        ("v * 2j + 1", "complex64 [3] [[1.0,2.0],[1.0,4.0],[1.0,7.0]]"),
        ("m[0] + 1j", "complex128 [3] [[1.0,1.0],[5.0,1.0],[3.0,1.0]]"),
        ("conj(v + 1j)", "complex64 [3] [[1.0,-1.0],[2.0,-1.0],[3.5,-1.0]]"),
        ("abs(d * (3 + 4j))", "float64 [2] [7.5,20.0]"),
        ("angle(d)", "float64 [2] [0.0,3.141592653589793]"),
        ("(v + 2j).imag", "float32 [3] [2.0,2.0,2.0]"),
        ("(v + 1j)**2", "complex64 [3] [[0.0,2.0],[3.0,4.0],[11.25,7.0]]"),
        ("(d + 1j) / 2j", "complex128 [2] [[0.5,-0.75],[0.5,2.0]]"),
        ("sum(m * 1j + 1, 0)", "complex128 [3] [[2.0,5.0],[2.0,7.0],[2.0,9.0]]"),
        ("vdot(v + 1j, v + 2j)", "complex64 [] [[23.25,6.5]]"),
        ("(m + 1j) @ (m.T - 2j)", "complex128 [2,2] [[41.0,-9.0],[38.0,-6.0],[38.0,-15.0],[62.0,-12.0]]"),
        ("concatenate([v[:1], [2j]])", "complex128 [2] [[1.0,0.0],[0.0,2.0]]"),
        ("where(b, v + 1j, 0)", "complex64 [3] [[1.0,1.0],[0.0,0.0],[3.5,1.0]]"),
        ("v.astype('complex128') + 1j", "complex128 [3] [[1.0,1.0],[2.0,1.0],[3.5,1.0]]"),
        ("fft.fft(v, 4) + 0.5j", "complex64 [4] [[6.5,0.5],[-2.5,-1.5],[2.5,0.5],[-2.5,2.5]]"),
        ("fft.ifft(m * (1 + 2j), axis=0)", "complex128 [2,3] [[2.5,5.0],[3.5,7.0],[4.5,9.0],[-1.5,-3.0],[1.5,3.0],[-1.5,-3.0]]"),
        ("fft.rfft(u, 4, norm='ortho') + 1j", "complex128 [3] [[131.0,1.0],[-127.5,-2.5],[124.0,1.0]]"),
        ("fft.irfft(v + 1j)", "float32 [4] [2.125,-1.125,0.125,-0.125]"),
        ("fft.irfft(d, 1)", "float64 [1] [1.5]"),
        ("fft.fft2(m, (2, 2)) + 1j", "complex128 [2,2] [[12.0,1.0],[-2.0,1.0],[0.0,1.0],[-6.0,1.0]]"),
        ("fft.rfftn(x, (1, 2), (1, 0), 'forward') + 1j", "complex128 [2,1,4] [[6.0,1.0],[7.0,1.0],[8.0,1.0],[9.0,1.0],[-6.0,1.0],[-6.0,1.0],[-6.0,1.0],[-6.0,1.0]]"),
        ("fft.irfft2(m, s=(2, 4)) + 1", "float64 [2,4] [4.5,0.5,1.0,0.5,1.0,1.0,-0.5,1.0]"),
        ("fft.ifftn(x[:, :1, :2]) + 1j", "complex128 [2,1,2] [[6.5,1.0],[-0.5,1.0],[-6.0,1.0],[0.0,1.0]]"),
        ("v[:1] * 1j**0 * 2**0j", "complex64 [1] [[1.0,0.0]]"),
        ("v[:1] * square(1 + 1j)", "complex128 [1] [[0.0,2.0]]"),
        ("exp(complex(710, 1)).real < inf", "bool [] [true]"),
        ("exp(complex64([complex(-inf, inf), complex(inf, nan)]))", "complex64 [2] [[0.0,0.0],[inf,nan]]"),
        ("(v[:1] - 1j) / -(v[:1] * 0j)", "complex64 [1] [[inf,-inf]]"),
        ("fft.irfftn(float16(v))", "float16 [4] [2.125,-0.625,0.125,-0.625]"),
        ("convolve(arange(9000), ones(2048, int64))[[0, 1023, 1024, 10023, 10024, -1]]", "int64 [6] [0,523776,524800,8691200,8683224,8999]"),
        ("fft.fftshift(m)", "int32 [2,3] [6,4,2,3,1,5]"),
        ("fft.ifftshift(m, 1)", "int32 [2,3] [5,3,1,2,6,4]"),
        ("fft.fftfreq(5, 0.1)", "float64 [5] [0.0,2.0,4.0,-4.0,-2.0]"),
        ("fft.rfftfreq(4)", "float64 [3] [0.0,0.25,0.5]"),
    ]);
}

#[test]
fn new_arrays() {
    Folder::stocked().expect(&[
        ("arange(5, 0, -2)", "int64 [3] [5,3,1]"),
        ("arange(stop=2)", "int64 [2] [0,1]"),
        ("arange(0, 1, 0.25)", "float64 [4] [0.0,0.25,0.5,0.75]"),
        ("linspace(0, 1, 4, endpoint=False)", "float64 [4] [0.0,0.25,0.5,0.75]"),
        ("sum(linspace(-1, 1, 11, dtype=float32) >= 0.2)", "int64 [] [5]"),
        ("linspace(-1, 1, 11)[6]", "float64 [] [0.20000000000000018]"),
        ("full((1, 2), 7)", "int64 [1,2] [7,7]"),
        ("ones_like(b)", "bool [3] [true,true,true]"),
        ("eye(2, 3, 1, dtype=int8)", "int8 [2,3] [0,1,0,0,0,1]"),
    ]);
}

#[test]
fn what_numpy_lacks_or_leaves_undefined() {
    Folder::stocked().expect(&[
        ("uint8(f)", "uint8 [4] [0,0,255,2]"),
        ("put(u, [1, 1, -1], [3, 4, 5])", "uint8 [3] [0,4,5]"),
        ("exact_sum(float32([1e30, 1, -1e30]))", "float32 [] [1.0]"),
    ]);
}

use super::*;
use crate::graph::{Border, Layout, Margin};

struct Random(u64);

impl Random {
    fn below(&mut self, end: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as i64 % end
    }
}

fn evaluate(indices: &Indices, index: Index, at: &[i64]) -> i64 {
    let atom = |atom: AtomId| match indices[atom] {
        Atom::Axis(axis) => at[axis],
        Atom::Div(of, n) => evaluate(indices, of, at).div_euclid(n),
        Atom::Mod(of, n) => evaluate(indices, of, at).rem_euclid(n),
        Atom::Carry(of, n) => i64::from(evaluate(indices, of, at) >= n),
        Atom::Wrap(of, n) => evaluate(indices, of, at) - n * i64::from(evaluate(indices, of, at) >= n),
        Atom::Bent(of, margin) => {
            let place = evaluate(indices, of, at);
            margin.piece(place).1 * place + margin.piece(place).2
        }
        Atom::Inside(..) | Atom::Data(_) => unreachable!(),
    };
    indices[index].offset + indices[index].terms.iter().map(|term| atom(term.0) * term.1).sum::<i64>()
}

#[test]
fn simplified_indices_keep_their_values_and_lie_within_their_bounds() {
    let mut random = Random(1);
    for _ in 0..4000 {
        let (mut indices, extents) = (Indices::default(), [(); 2].map(|()| 1 + random.below(12)));
        let points =
            Vec::from_iter((0..extents[0] * extents[1]).map(|at| [at / extents[1], at % extents[1]]));
        // Each index with its value at each point, unless a promise is broken there.
        let mut made: Vec<(Index, Vec<Option<i64>>)> = (0..2)
            .map(|axis| {
                (indices.axis(extents[axis] as usize), points.iter().map(|at| Some(at[axis])).collect())
            })
            .collect();
        for _ in 0..8 {
            let [(a, x), (b, y)] = [(); 2].map(|()| made[random.below(made.len() as i64) as usize].clone());
            let [n, m] = [(); 2].map(|()| [1, 2, 3, 4, 6, 8, 12, 24, extents[1]][random.below(9) as usize]);
            let (k, sign) = (random.below(30) - 8, [1, 1, -1][random.below(3) as usize]);
            let each = |f: &dyn Fn(i64, i64) -> Option<i64>| {
                x.iter().zip(&y).map(|(x, y)| f((*x)?, (*y)?)).collect()
            };
            made.push(match random.below(9) {
                0 => (indices.divide(a, n).0, each(&|x, _| Some(x.div_euclid(n)))),
                1 => (indices.divide(a, n).1, each(&|x, _| Some(x.rem_euclid(n)))),
                2 => (indices.round(a, k, n), each(&|x, _| Some((x + k).rem_euclid(n)))),
                3 => (indices.inside(a, n as usize), each(&|x, _| (0..n).contains(&x).then_some(x))),
                4 if n > 1 => (
                    indices.through(&Layout::of([(5, m as usize), (n as usize, 1)]), a),
                    each(&|x, _| Some(x.div_euclid(n) * m + x.rem_euclid(n))),
                ),
                5 | 6 => {
                    let border = [Border::Clamp, Border::Wrap, Border::Reflect, Border::Mirror]
                        [random.below(4) as usize];
                    let bent = |place: i64| match border {
                        Border::Clamp => place.clamp(0, n - 1),
                        Border::Wrap => place.rem_euclid(n),
                        Border::Reflect => place.rem_euclid(2 * n).min((-1 - place).rem_euclid(2 * n)),
                        Border::Mirror if n == 1 => 0,
                        Border::Mirror => place.rem_euclid(2 * n - 2).min((-place).rem_euclid(2 * n - 2)),
                    };
                    (indices.bend(a, Margin { border, before: k, size: n }), each(&|x, _| Some(bent(x - k))))
                }
                _ => (indices.sum(&[(a, n), (b, sign)], k), each(&|x, y| Some(x * n + y * sign + k))),
            });
        }
        let within = extents.map(|extent| random.below(extent)..extent - random.below(2));
        for (index, values) in made {
            let ((low, high), plain) = (indices.range(index), indices.plain(index));
            let bounds = indices.bounds(plain, &within);
            for (at, value) in points.iter().zip(values).filter_map(|(at, value)| Some((at, value?))) {
                assert_eq!(evaluate(&indices, plain, at), value);
                assert!((low..=high).contains(&value));
                let boxed = within[0].contains(&at[0]) && within[1].contains(&at[1]);
                assert!(!boxed || bounds.iter().any(|range| range.contains(&value)));
            }
        }
    }
}

#[test]
fn coordinates_come_back_without_a_division() {
    let mut indices = Indices::default();
    let (y, x) = (indices.axis(100), indices.axis(30));
    let flat = indices.sum(&[(y, 30), (x, 1)], 0);
    assert_eq!(
        indices.through(&Layout::of([(100, 1), (30, 100)]), flat),
        indices.sum(&[(y, 1), (x, 100)], 0)
    );
    let (down, there) = (indices.round(flat, 30, 3000), indices.round(y, 1, 100));
    assert_eq!(down, indices.sum(&[(there, 30), (x, 1)], 0));
    assert_eq!(indices.round(down, 2970, 3000), flat);
    assert_eq!(indices.bounds(down, &[98..100, 0..30]), [0..30, 2970..3000]);
}

#[test]
fn a_promise_about_one_lane_says_nothing_of_its_neighbour() {
    let mut indices = Indices::default();
    let quad = indices.axis(3);
    let rows = [3, 0].map(|lane| {
        let at = indices.sum(&[(quad, 4)], lane);
        let at = indices.inside(at, 9);
        let row = indices.divide(at, 3).0;
        indices.plain(row)
    });
    assert_eq!([0, 1].map(|quad| evaluate(&indices, rows[0], &[quad])), [1, 2]);
    assert_eq!([0, 1, 2].map(|quad| evaluate(&indices, rows[1], &[quad])), [0, 1, 2]);
}

/// The determinant of a square `matrix`, given by rows, and the `x` for which `matrix @ x` is `sides`.
pub fn solve(mut matrix: Vec<Vec<f64>>, mut sides: Vec<Vec<f64>>) -> (f64, Vec<Vec<f64>>) {
    let (side, mut determinant) = (matrix.len(), 1.0);
    let less =
        |row: &[f64], times: f64, other: &[f64]| row.iter().zip(other).map(|(a, b)| a - times * b).collect();
    for step in 0..side {
        let size = |row: &usize| matrix[*row][step].abs();
        let best = (step..side).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(step);
        matrix.swap(step, best);
        sides.swap(step, best);
        determinant *= if best == step { matrix[step][step] } else { -matrix[step][step] };
        for row in step + 1..side {
            let times = matrix[row][step] / matrix[step][step];
            matrix[row] = less(&matrix[row], times, &matrix[step]);
            sides[row] = less(&sides[row], times, &sides[step]);
        }
    }
    for row in (0..side).rev() {
        for later in row + 1..side {
            sides[row] = less(&sides[row], matrix[row][later], &sides[later]);
        }
        sides[row].iter_mut().for_each(|value| *value /= matrix[row][row]);
    }
    (determinant, sides)
}

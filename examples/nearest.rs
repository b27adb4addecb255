//! Finds the rows of an embedding matrix that are nearest to one of them, by cosine similarity.
//!
//! Usage: `cargo run --release --example nearest -- MATRIX.npy ROW [K]`

use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::process::ExitCode;

use wavefold::Engine;

fn nearest(path: &str, row: usize, k: usize) -> Result<(), Box<dyn Error>> {
    let open = || npyz::NpyFile::new(BufReader::new(File::open(path)?));
    let file = open().map_err(|error| format!("cannot read {path}: {error}"))?;
    let (&[rows, columns], order) = (file.shape(), file.order()) else {
        return Err(format!("{path} has the shape {:?}, not that of a matrix", file.shape()).into());
    };
    let (rows, columns) = (rows as usize, columns as usize);

    let engine = Engine::gpu()?;
    let values = engine.upload(&file.into_vec::<f32>()?)?;
    let matrix = match order {
        npyz::Order::C => values.reshape([rows, columns]),
        npyz::Order::Fortran => values.reshape([columns, rows]).transpose(),
    };
    // Each row's dot product and norm come from one pass over the matrix.
    let query = matrix.index_axis(0, row);
    let similarity = (&matrix * &query).sum_axis(1) / (matrix.norm_axis(1) * query.norm());
    let (scores, indices) = engine.eval(&similarity)?.top_k(k);

    let (scores, indices) = engine.read((&scores, &indices))?;
    for (score, index) in scores.iter().zip(indices) {
        println!("row {index:8}  {score:.4}");
    }
    Ok(())
}

fn main() -> ExitCode {
    env_logger::init();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let number = |position: usize| arguments.get(position).map(|text| text.parse::<usize>());
    let (Some(Ok(row)), Ok(k), ..=3) = (number(1), number(2).unwrap_or(Ok(10)), arguments.len()) else {
        eprintln!("usage: nearest MATRIX.npy ROW [K]");
        return ExitCode::from(2);
    };
    if let Err(error) = nearest(&arguments[0], row, k) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

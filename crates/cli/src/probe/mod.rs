//! `wavefold probe`.

mod chart;
mod page;
mod report;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use report::Report;

use crate::device::{Choice, describe};
use crate::output::Output;
use crate::terminal::{note, say, watched};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also write a self-contained page with plots
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "probe.html")]
    html: Option<PathBuf>,
}

pub(crate) fn run(options: &Options, device: &Choice, json: bool) -> Result<()> {
    let file = options.html.as_deref().map(Output::new).transpose()?;
    let engine = device.open()?;
    note(format_args!("measuring {}", describe(&engine)));
    let report = Report::new(describe(&engine), watched(&engine).probe()?);
    say(if json { report.json().to_string() } else { report.text() })?;
    if let Some((path, file)) = options.html.as_deref().zip(file) {
        let page = page::render(&report);
        file.write(page.len(), |mut room| Ok(room.write(page.as_bytes())?))?.commit()?;
        note(format_args!("wrote {}", path.display()));
    }
    Ok(())
}

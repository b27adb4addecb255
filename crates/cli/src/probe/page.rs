//! A probe's results as one page, which loads nothing and runs nothing.

use std::fmt::Write;

use wavefold::{CpuProbe, GpuProbe};

use super::chart::{Chart, escape};
use super::report::{Curve, Report, flops};
use crate::terminal::scaled;

fn roofline(gpu: &GpuProbe, cpu: &CpuProbe) -> String {
    let points: Vec<(f64, f64)> =
        gpu.kernels.iter().map(|kernel| (kernel.operations / kernel.bytes, flops(kernel))).collect();
    let roofs = [("adapter", gpu.bytes_per_second, gpu.flops), ("cpu", cpu.bytes_per_second, cpu.flops)];
    let corners = roofs
        .iter()
        .flat_map(|&(_, bandwidth, peak)| [(0.01, 0.01 * bandwidth), (4.0 * peak / bandwidth, 1.5 * peak)]);
    let room = points.iter().map(|&(x, y)| (4.0 * x, y));
    let all: Vec<(f64, f64)> = corners.chain(room).collect();
    let mut chart = Chart::new([1000.0, 420.0], ["operations a byte", "FLOP/s"], [10.0; 2], &all);
    let [least, most] = chart.span();
    for (side, bandwidth, peak) in roofs {
        chart.line(side, &[(least, least * bandwidth), (peak / bandwidth, peak), (most, peak)]);
        let name = if side == "cpu" { "CPU" } else { side };
        chart.label(
            (most, peak),
            [-4.0, -7.0],
            &format!("{name}: {}, {}", scaled(bandwidth, "B/s"), scaled(peak, "FLOP/s")),
        );
    }
    for (kernel, &point) in gpu.kernels.iter().zip(&points) {
        chart.dot(point, &scaled(point.1, "FLOP/s"));
        chart.label(point, [7.0, 15.0], &kernel.name);
    }
    chart.finish()
}

fn plot(curve: &Curve) -> String {
    let points: Vec<(f64, f64)> =
        curve.points.iter().map(|&(setting, value)| (setting.into(), value)).collect();
    let largest = points.iter().fold(0.0, |most, point| point.1.max(most));
    let mut chart =
        Chart::new([480.0, 260.0], curve.axes, [2.0, if largest < 1e3 { 2.0 } else { 10.0 }], &points);
    chart.line("adapter", &points);
    points
        .iter()
        .for_each(|&point| chart.dot(point, &format!("{}: {}", point.0, scaled(point.1, curve.axes[1]))));
    chart.finish()
}

pub(super) fn render(report: &Report) -> String {
    let (device, [adapter, cpu], style) =
        (escape(&report.device), report.headings(), include_str!("page.css"));
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>wavefold probe: {device}</title>\n<style>\n{style}</style>\n<h1>{device}</h1>\n\
         <table>\n<tr><th></th><th>{adapter}</th><th>{cpu}</th><th></th></tr>\n"
    );
    for figure in &report.figures {
        let [adapter, cpu] = figure.cells();
        let _ = writeln!(
            page,
            "<tr><td>{}</td><td>{adapter}</td><td>{cpu}</td><td>{}</td></tr>",
            figure.title,
            figure.basis.name()
        );
    }
    page += "</table>\n";
    if let Some(gpu) = &report.probe.gpu {
        page += "<h2>Roofline <small>times measured; operations and bytes counted</small></h2>\n\
                 <p>A kernel under the slope waits for memory, and one under the flat for arithmetic.</p>\n";
        page += &roofline(gpu, &report.probe.cpu);
    }
    page += "\n<main>\n";
    for curve in &report.curves {
        let _ = writeln!(
            page,
            "<section><h2>{} <small>{}</small></h2><p>{}</p>{}</section>",
            curve.title,
            curve.basis.name(),
            curve.meaning,
            plot(curve)
        );
    }
    page + "</main>\n</html>\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text() {
        let probe = wavefold::Engine::cpu().unwrap().probe().unwrap();
        let page = render(&Report::new("</title><script>\"&".to_owned(), probe));
        assert!(
            !page.contains("<script") && page.contains("<h1>&#60;/title&#62;&#60;script&#62;&#34;&#38;</h1>")
        );
    }
}

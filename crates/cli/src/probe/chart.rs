//! Charts with logarithmic axes, as SVG.

use std::fmt::Write;

use crate::terminal::scaled;

/// Left, top, right and bottom.
const MARGINS: [f64; 4] = [64.0, 14.0, 24.0, 46.0];
const MOST_TICKS: f64 = 7.0;

/// `text`, safe to put in an element or an attribute.
pub(super) fn escape(text: &str) -> String {
    let safe = |character: char| {
        if "<>&\"'".contains(character) { format!("&#{};", u32::from(character)) } else { character.into() }
    };
    text.chars().map(safe).collect()
}

struct Axis {
    base: f64,
    /// As powers of the base.
    ends: [f64; 2],
    pixels: [f64; 2],
}

impl Axis {
    fn new(values: impl Iterator<Item = f64> + Clone, base: f64, pixels: [f64; 2]) -> Self {
        let powers = values.map(move |value| value.log(base));
        let low = (powers.clone().fold(f64::INFINITY, f64::min) + 0.02).floor();
        Self { base, ends: [low, (powers.fold(low + 1.0, f64::max) - 0.02).ceil()], pixels }
    }

    fn place(&self, value: f64) -> f64 {
        self.pixels[0]
            + (value.log(self.base) - self.ends[0]) / (self.ends[1] - self.ends[0])
                * (self.pixels[1] - self.pixels[0])
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let step = ((self.ends[1] - self.ends[0]) / MOST_TICKS).ceil() as usize;
        let label = |value: f64| match value {
            _ if self.base == 2.0 && value >= 1024.0 => ["Ki", "Mi", "Gi"]
                .iter()
                .zip(1..)
                .map(|(prefix, power)| (prefix, value / 1024_f64.powi(power)))
                .take_while(|(_, short)| *short >= 1.0)
                .last()
                .map_or(String::new(), |(prefix, short)| format!("{short} {prefix}")),
            ..1000.0 => format!("{}", value as f32),
            _ => scaled(value, "").replace(".00 ", " ").replace(".0 ", " "),
        };
        (self.ends[0] as i32..=self.ends[1] as i32)
            .step_by(step.max(1))
            .map(|power| self.base.powi(power))
            .map(move |value| (self.place(value), label(value)))
    }
}

pub(super) struct Chart {
    axes: [Axis; 2],
    svg: String,
}

impl Chart {
    /// Axes that hold `points`, with a tick at powers of `bases`.
    pub(super) fn new(
        [width, height]: [f64; 2],
        titles: [&str; 2],
        bases: [f64; 2],
        points: &[(f64, f64)],
    ) -> Self {
        let ([left, top, right, bottom], [across, up]) = (MARGINS, titles.map(escape));
        let (right, bottom) = (width - right, height - bottom);
        let x = Axis::new(points.iter().map(|point| point.0), bases[0], [left, right]);
        let y = Axis::new(points.iter().map(|point| point.1), bases[1], [bottom, top]);
        let mut svg =
            format!(r#"<svg viewBox="0 0 {width} {height}" role="img" aria-label="{up} against {across}">"#);
        for (at, label) in x.ticks() {
            let _ = write!(
                svg,
                r#"<path class="grid" d="M{at:.1} {top}V{bottom}"/><text x="{at:.1}" y="{}" text-anchor="middle">{label}</text>"#,
                bottom + 17.0
            );
        }
        for (at, label) in y.ticks() {
            let _ = write!(
                svg,
                r#"<path class="grid" d="M{left} {at:.1}H{right}"/><text x="{}" y="{:.1}" text-anchor="end">{label}</text>"#,
                left - 6.0,
                at + 4.0
            );
        }
        let _ = write!(
            svg,
            r#"<text x="{}" y="{}" text-anchor="middle">{across}</text>"#,
            (left + right) / 2.0,
            height - 8.0
        );
        let _ = write!(
            svg,
            r#"<text transform="translate(13 {}) rotate(-90)" text-anchor="middle">{up}</text>"#,
            (top + bottom) / 2.0
        );
        Self { axes: [x, y], svg }
    }

    /// The least and the greatest value across.
    pub(super) fn span(&self) -> [f64; 2] {
        self.axes[0].ends.map(|power| self.axes[0].base.powf(power))
    }

    fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.axes[0].place(x), self.axes[1].place(y))
    }

    pub(super) fn line(&mut self, class: &str, points: &[(f64, f64)]) {
        let places: String =
            points.iter().map(|&point| self.place(point)).map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        let _ = write!(self.svg, r#"<polyline class="{class}" points="{places}"/>"#);
    }

    /// `hint` shows when the pointer is over it.
    pub(super) fn dot(&mut self, point: (f64, f64), hint: &str) {
        let (x, y) = self.place(point);
        let _ = write!(
            self.svg,
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="4"><title>{}</title></circle>"#,
            escape(hint)
        );
    }

    /// Text that starts, or ends, `offset` pixels from a point.
    pub(super) fn label(&mut self, point: (f64, f64), offset: [f64; 2], text: &str) {
        let ((x, y), anchor) = (self.place(point), if offset[0] < 0.0 { "end" } else { "start" });
        let _ = write!(
            self.svg,
            r#"<text x="{:.1}" y="{:.1}" text-anchor="{anchor}">{}</text>"#,
            x + offset[0],
            y + offset[1],
            escape(text)
        );
    }

    pub(super) fn finish(self) -> String {
        self.svg + "</svg>"
    }
}

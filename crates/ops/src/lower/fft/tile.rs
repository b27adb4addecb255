//! How a workgroup takes the lines of a transform: how many, in which passes, and with which table.

use wavefold_ir::{Section, Transform, is_smooth, quick_length};

use crate::DType;
use crate::lower::grid::floor_power;
use crate::lower::target::Target;

const LARGEST_RADIX: usize = 16;
/// Tiles of more bytes leave a GPU too few workgroups at once. They are used only where they save a pass.
const ALONG_BYTES: usize = 8 << 10;
const ACROSS_BYTES: usize = 16 << 10;
/// Fewer neighbouring lines than this would waste most of each sector that they touch.
pub(super) const FEWEST_ACROSS: usize = 4;

/// The most points that a workgroup can hold: a power of two.
pub(super) fn capacity(target: &Target, dtype: DType) -> usize {
    floor_power((target.workgroup_bytes / (2 * dtype.bytes())).min(target.threads * LARGEST_RADIX))
}

/// The points of the ring in which Bluestein's method convolves a line of `length`.
pub(super) fn padded(length: usize) -> usize {
    quick_length(2 * length - 1)
}

/// Whether lines of `length` points, of which `inner` lie side by side, suit one kernel.
pub(super) fn fits(length: usize, inner: usize, capacity: usize) -> bool {
    capacity >= if is_smooth(length) { length * inner.min(FEWEST_ACROSS) } else { padded(length) }
}

/// The fewest radices of at most `largest` whose product is `points`, and of those the most even. The largest is first.
fn radices(points: usize, largest: usize) -> Option<Vec<usize>> {
    if points == 1 {
        return Some(Vec::new());
    }
    let firsts = (2..=largest).filter(|&radix| points.is_multiple_of(radix));
    let ways = firsts.filter_map(|radix| Some([vec![radix], radices(points / radix, radix)?].concat()));
    ways.min_by_key(|way| (way.len(), way[0] - way[way.len() - 1]))
}

pub(super) struct Tile {
    /// The complex points of a line, and those that its passes go over.
    pub(super) length: usize,
    pub(super) points: usize,
    pub(super) radices: Vec<usize>,
    pub(super) lines: usize,
    pub(super) threads: usize,
    pub(super) sections: Vec<Section>,
    /// Where, among the table's values, the sections start that the kernel knows by these names.
    pub(super) starts: Vec<(&'static str, usize)>,
    /// The same for each pass's twiddles.
    pub(super) twiddles: Vec<usize>,
    /// For a twist: how many bits the fine table takes, and where it starts.
    pub(super) fine: [usize; 2],
}

impl Tile {
    /// The transform must [fit](fits).
    pub(super) fn new(Transform { form, split, rest }: Transform, dtype: DType, target: &Target) -> Self {
        let length = if form.is_real() { split.length / 2 } else { split.length };
        let points = if is_smooth(length) { length } else { padded(length) };
        let (radices, size) = (radices(points, LARGEST_RADIX).unwrap_or_default(), 2 * dtype.bytes());
        let (bytes, fewest) = if split.inner == 1 { (ALONG_BYTES, 1) } else { (ACROSS_BYTES, FEWEST_ACROSS) };
        let lines = floor_power((bytes / size / points).max(fewest).min(capacity(target, dtype) / points));
        // Each thread has one butterfly of the larger radices.
        let held = radices.iter().copied().rfind(|&radix| 3 * radix > 2 * radices[0]).unwrap_or(1);
        let threads = (lines * points / held).min(target.threads);

        let mut sections = Vec::<Section>::new();
        let mut append = |more: &[Section]| {
            let start = sections.iter().map(|section| section.values()).sum();
            sections.extend(more);
            start
        };
        let (mut span, mut twiddles) = (1, Vec::new());
        for &radix in &radices {
            let each = (1..radix).map(|step| Section::Roots { of: span * radix, step, count: span });
            twiddles.push(append(&Vec::from_iter(each)));
            span *= radix;
        }
        let mut optional = |wanted: bool, section: Section| append(&[section][..usize::from(wanted)]);
        let (shift, [coarse, fine]) = Section::two_levels(length * rest);
        let starts = vec![
            (
                "TANGLES",
                optional(form.is_real(), Section::Roots { of: split.length, step: 1, count: length + 1 }),
            ),
            ("CHIRP", optional(points > length, Section::Chirp { length })),
            ("FILTER", optional(points > length, Section::Filter { length, padded: points })),
            ("COARSE", optional(rest > 1, coarse)),
        ];
        let fine = [shift, optional(rest > 1, fine)];
        Self { length, points, radices, lines, threads, sections, starts, twiddles, fine }
    }

    /// Whether it takes Bluestein's method.
    pub(super) fn chirps(&self) -> bool {
        self.points > self.length
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn radices_are_few_and_even() {
        let of = |points| super::radices(points, 16);
        assert_eq!(
            [1000, 1024, 4096, 26].map(of),
            [&[10, 10, 10][..], &[16, 8, 8], &[16; 3], &[13, 2]].map(|way| Some(way.to_vec()))
        );
        assert_eq!((of(17), super::padded(1009), super::padded(1025)), (None, 2048, 2560));
    }
}

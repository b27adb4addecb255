//! The settings that a kernel's speed depends on and its results do not, but for the rounding of floats.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

/// Arrays of at least this many elements have settings of their own.
pub(crate) const LARGE: usize = 1 << 22;

/// Short arrays must be spread over the device, and long ones only keep its memory busy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Small,
    Large,
}

impl Class {
    pub(crate) const ALL: [Self; 2] = [Self::Large, Self::Small];

    pub(crate) fn of(count: usize) -> Self {
        if count < LARGE { Self::Small } else { Self::Large }
    }

    pub(crate) fn name(self) -> &'static str {
        ["small", "large"][self as usize]
    }
}

macro_rules! knobs {
    ($($algorithm:ident $stem:literal { $($(#[$doc:meta])* $knob:ident $name:literal $default:tt of $choices:expr;)* })*) => {
        /// Kernels that share their settings.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Algorithm {
            $($algorithm,)*
        }

        impl Algorithm {
            pub(crate) const ALL: &[Self] = &[$(Self::$algorithm),*];

            pub(crate) fn name(self) -> &'static str {
                [$($stem),*][self as usize]
            }

            pub(crate) fn knobs(self) -> &'static [Knob] {
                [$(&[$(Knob::$knob),*][..]),*][self as usize]
            }
        }

        /// One setting. Lowering takes it as a wish, and keeps within the device's limits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Knob {
            $($($(#[$doc])* $knob,)*)*
        }

        /// Each knob's name, its defaults by [`Class`], and the values that it may have.
        const KNOBS: &[(&str, [u32; 2], &[u32])] = &[$($(($name, knobs!(@both $default), &$choices),)*)*];
    };
    (@both [$small:literal, $large:literal]) => { [$small, $large] };
    (@both $default:literal) => { [$default; 2] };
}

const THREADS: [u32; 4] = [64, 128, 256, 512];
const SWITCH: [u32; 2] = [0, 1];
const SPREAD: [u32; 5] = [4, 16, 64, 256, 1024];

// The defaults were fastest on an H100. A quad is four elements.
knobs! {
    Map "map" {
        MapThreads "threads" 256 of [32, 64, 128, 256, 512, 1024];
        /// Each thread's quads of 32-bit elements.
        MapQuads "quads" 1 of [1, 2, 4];
    }
    Reduce "reduce" {
        ReduceThreads "threads" 512 of [64, 128, 256, 512, 1024];
        /// The quads of 32-bit elements that a thread has in flight.
        ReduceQuads "quads" 4 of [1, 2, 4, 8];
        /// How many times 1,024 threads fill the device.
        ReduceSpread "spread" 256 of SPREAD;
        /// Whether to use shuffles, or only workgroup memory.
        ReduceSubgroups "subgroups" 1 of SWITCH;
    }
    Axis "reduce_axis" {
        AxisThreads "threads" 256 of [64, 128, 256];
        AxisSpread "spread" [256, 64] of SPREAD;
        AxisSubgroups "subgroups" 1 of SWITCH;
    }
    Rows "rows" {
        RowThreads "threads" 128 of [64, 128, 256];
        /// The quads of its row that a thread keeps.
        RowQuads "quads" 8 of [2, 4, 8, 16];
        RowSubgroups "subgroups" 1 of SWITCH;
    }
    Transpose "transpose" {
        TransposeThreads "threads" 256 of [32, 64, 128, 256];
        /// The width of a workgroup's tile, where each thread has a quad.
        TransposeSide "side" 32 of [32, 64];
    }
    Scan "scan" {
        ScanThreads "threads" 256 of [64, 128, 256];
        /// The quads that a thread takes at a time, and in all.
        ScanQuads "quads" [2, 4] of [1, 2, 4];
        ScanTile "tile_quads" 4 of [2, 4, 8, 16];
        /// How far ahead a workgroup totals a tile. It must stay within the cache.
        ScanLead "lead_kib" 2048 of [256, 1024, 2048, 4096, 8192];
        ScanSubgroups "subgroups" 1 of SWITCH;
    }
    Filter "filter" {
        FilterThreads "threads" 256 of [64, 128, 256];
        /// These pass through workgroup memory.
        FilterQuads "quads" 2 of [1, 2, 4];
        FilterTile "tile_quads" 8 of [2, 4, 8, 16];
        FilterLead "lead_kib" 2048 of [256, 1024, 2048, 4096, 8192];
        FilterSubgroups "subgroups" 1 of SWITCH;
    }
    Histogram "histogram" {
        HistogramThreads "threads" 512 of THREADS;
        HistogramQuads "quads" 2 of [1, 2, 4];
        /// Few bins are copied to fill this many words of workgroup memory.
        HistogramCells "cells" 2048 of [256, 1024, 2048, 4096, 8192];
        HistogramGroups "workgroups" 1024 of [64, 256, 1024, 4096];
    }
    Sort "sort" {
        SortThreads "threads" 256 of [64, 128, 256];
        SortKeys "keys" 32 of [16, 32];
        SortSubgroups "subgroups" 1 of SWITCH;
    }
    Pairs "sort_pairs" {
        PairThreads "threads" 256 of [64, 128, 256];
        PairKeys "keys" [16, 32] of [16, 32];
    }
    Matmul "matmul" {
        /// A workgroup's tile of the result.
        MatmulRows "rows" [64, 128] of [32, 64, 128, 256];
        MatmulColumns "columns" [64, 128] of [32, 64, 128, 256];
        /// A thread's part of it.
        MatmulThreadRows "thread_rows" 8 of [4, 8, 16];
        MatmulThreadColumns "thread_columns" [4, 8] of [4, 8, 16];
        /// The terms that pass through workgroup memory at a time, and the copies of that memory.
        MatmulDepth "depth" 16 of [4, 8, 16, 32];
        MatmulBuffers "buffers" 1 of [1, 2];
    }
    Cooperative "matmul_cooperative" {
        CooperativeRows "rows" [64, 128] of [64, 128, 256];
        CooperativeColumns "columns" [64, 256] of [64, 128, 256];
        /// A subgroup's part of the tile.
        CooperativePatchRows "patch_rows" 32 of [16, 32, 64];
        CooperativePatchColumns "patch_columns" [32, 64] of [16, 32, 64];
        CooperativeDepth "depth" 32 of [16, 32, 64];
        CooperativeBuffers "buffers" 1 of [1, 2];
    }
}

impl Knob {
    pub(crate) fn usual(self, class: Class) -> u32 {
        KNOBS[self as usize].1[class as usize]
    }

    pub(crate) fn choices(self) -> &'static [u32] {
        KNOBS[self as usize].2
    }
}

/// A value for each knob and class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Settings([[u32; 2]; KNOBS.len()]);

impl Default for Settings {
    fn default() -> Self {
        Self(std::array::from_fn(|knob| KNOBS[knob].1))
    }
}

impl Settings {
    /// Each setting, under a name such as `scan.large.threads`.
    pub(crate) fn names() -> impl Iterator<Item = (String, Knob, Class)> {
        let named = |algorithm: &Algorithm, class: Class, knob: Knob| {
            (format!("{}.{}.{}", algorithm.name(), class.name(), KNOBS[knob as usize].0), knob, class)
        };
        let groups = Algorithm::ALL.iter().flat_map(|algorithm| Class::ALL.map(|class| (algorithm, class)));
        groups.flat_map(move |(algorithm, class)| {
            algorithm.knobs().iter().map(move |&knob| named(algorithm, class, knob))
        })
    }

    /// The names and values of those that are not the defaults.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (String, u32)> {
        let changed =
            Self::names().filter(move |&(_, knob, class)| self.get(knob, class) != knob.usual(class));
        changed.map(|(name, knob, class)| (name, self.get(knob, class)))
    }

    /// The least of each for the seed 0, the most for 1, and otherwise any.
    pub(crate) fn scrambled(seed: u64) -> Self {
        Self(std::array::from_fn(|knob| {
            let choices = KNOBS[knob].2;
            let random = FixedState::with_seed(seed).hash_one(knob) as usize % choices.len();
            [choices[[0, choices.len() - 1, random][seed.min(2) as usize]]; 2]
        }))
    }

    fn with(&self, knob: Knob, class: Class, value: u32) -> Self {
        let mut changed = self.clone();
        changed.set(knob, class, value);
        changed
    }

    /// These settings, with an algorithm's knobs at random: up to `count` different ones.
    pub(crate) fn samples(&self, algorithm: Algorithm, class: Class, count: u64) -> Vec<Self> {
        let mut samples = Vec::new();
        for random in (2..2 + count).map(Self::scrambled) {
            let take = |sample: Self, &knob: &Knob| sample.with(knob, class, random.get(knob, class));
            let sample = algorithm.knobs().iter().fold(self.clone(), take);
            samples.extend(Some(sample).filter(|sample| !samples.contains(sample)));
        }
        samples
    }

    /// These settings, with each value of each of an algorithm's knobs in turn.
    pub(crate) fn changes_of_one(&self, algorithm: Algorithm, class: Class) -> Vec<Self> {
        let changes = |&knob: &Knob| knob.choices().iter().map(move |&value| self.with(knob, class, value));
        algorithm.knobs().iter().flat_map(changes).collect()
    }

    /// These settings, with two knobs each moved to a neighbouring value. A tile and its threads must grow together.
    pub(crate) fn steps_in_two(&self, algorithm: Algorithm, class: Class) -> Vec<Self> {
        let mut steps = Vec::new();
        for &knob in algorithm.knobs() {
            let now = self.get(knob, class);
            let beside = knob.choices().windows(2).filter(|pair| pair.contains(&now));
            steps.extend(beside.map(|pair| (knob, pair[0] + pair[1] - now)));
        }
        let pairs = steps.iter().flat_map(|first| steps.iter().map(move |second| (first, second)));
        let pairs = pairs.filter(|(first, second)| (first.0 as usize) < second.0 as usize);
        pairs
            .map(|(first, second)| self.with(first.0, class, first.1).with(second.0, class, second.1))
            .collect()
    }

    pub(crate) fn get(&self, knob: Knob, class: Class) -> u32 {
        self.0[knob as usize][class as usize]
    }

    pub(crate) fn set(&mut self, knob: Knob, class: Class, value: u32) {
        self.0[knob as usize][class as usize] = value;
    }
}

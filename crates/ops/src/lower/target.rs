use wavefold_core::{Cooperative, Pace, Result, Traits, raise, wgpu::Features};
use wavefold_shaders::{Native, probes, workgroup};

use crate::tuning::{Class, Knob, Settings};
use wavefold_ir::Program;

/// The largest total weight of one kernel's functions.
const MAX_WEIGHT: usize = 160;
/// The same for slow compilers. SwiftShader compiles two sines in half a second, and four in half a minute.
const LITTLE_WEIGHT: usize = 40;
/// More bindings than this gain little, and make each bind group slow to create.
const MAX_BINDINGS: usize = 48;
/// A select has three inputs and an output; a masked reduction has two, an output and scratch.
const MIN_BINDINGS: usize = 4;
/// The state of `exact_sum`, which is the largest.
const LARGEST_STATE: usize = 64;
/// Some drivers silently stop a thread after 65,535 loop turns in all.
const MOST_TURNS: usize = 8192;
pub(super) const MOST_LANES: usize = 128;
const THREADS: usize = 256;
const MIN_THREADS: usize = 32;
/// Work that reaches across more chunks than can be bound takes a pass for each few, up to this many.
pub(super) const MOST_SWEEPS: usize = 16;
const TUNED_WINDOW: u64 = 16 << 20;
/// The conversions need no feature, but a device that lacks this one is likely to emulate them.
const NATIVES: [(Native, Features); 2] =
    [(Native::Wide, Features::SHADER_INT64), (Native::Half, Features::SHADER_F16)];

/// The classes of length by which a flat scan, sort or scatter chooses its kernels.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Extent {
    Short,
    Middling,
    Long,
    Vast,
    /// As `Vast`, and every part of the work has the settings of large arrays.
    Utmost,
}

impl Extent {
    pub(crate) const ALL: [Self; 5] = [Self::Short, Self::Middling, Self::Long, Self::Vast, Self::Utmost];
}

/// What lowering knows of a device.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) chunk_bytes: u64,
    /// The most of one dense array that a dispatch covers. At most a chunk.
    pub(crate) window_bytes: u64,
    /// Whether the chunks are pages, which are on the device only while dispatches bind them.
    pub(crate) paged: bool,
    pub(crate) bindings: usize,
    /// The most textures that a kernel may read, and the most storage textures.
    pub(crate) textures: [u32; 2],
    /// Whether a sort must write its results a stretch at a time.
    pub(crate) sweeps: bool,
    /// Whether the kernels are within a loop that can stop.
    pub(crate) stops: bool,
    /// To take every flat array for, when the kernels are only to be compiled.
    pub(crate) as_if: Option<Extent>,
    pub(crate) groups_per_axis: u32,
    /// Threads in an ordinary workgroup: a power of two.
    pub(crate) threads: usize,
    pub(crate) most_threads: usize,
    pub(crate) workgroup_bytes: usize,
    pub(crate) immediate_bytes: usize,
    pub(crate) subgroups: bool,
    /// The size of a subgroup if the device has only one size, and otherwise 1.
    pub(crate) known_lanes: usize,
    pub(crate) features: Features,
    /// The arithmetic of its own that kernels use.
    pub(crate) natives: Vec<Native>,
    /// Whether some tiles of each scan keep silent, to test that the others do without them.
    pub(crate) stalls: bool,
    /// Its cooperative matrices, if they may be used.
    pub(crate) cooperative: Option<Cooperative>,
    pub(crate) in_browser: bool,
    pub(crate) weight: usize,
    pub(crate) pace: Pace,
    pub(crate) settings: Settings,
    /// What a test passes every kernel's source through.
    pub(crate) rewrite: Option<fn(&str) -> String>,
}

impl Target {
    pub(crate) fn new(traits: &Traits, stalls: bool) -> Result<Self> {
        let &Traits {
            ref limits,
            features,
            subgroup_sizes: [narrowest, widest],
            chunk_bytes,
            cooperative,
            pace,
            compiles_slowly,
            compiles_late: _,
            in_browser,
        } = traits;
        let at_least = |name, allowed: u32, needed: usize| match allowed as usize {
            enough if enough >= needed => Ok(enough),
            _ => Err(raise::limit("wavefold", name, needed as u64, allowed.into())),
        };
        let bindings = at_least(
            "max_storage_buffers_per_shader_stage",
            limits.max_storage_buffers_per_shader_stage,
            MIN_BINDINGS,
        )?;
        let workgroup_bytes = at_least(
            "max_compute_workgroup_storage_size",
            limits.max_compute_workgroup_storage_size,
            MIN_THREADS * LARGEST_STATE,
        )?;
        let threads = at_least(
            "max_compute_invocations_per_workgroup",
            limits.max_compute_invocations_per_workgroup,
            MIN_THREADS,
        )?
        .min(at_least(
            "max_compute_workgroup_size_x",
            limits.max_compute_workgroup_size_x,
            MIN_THREADS,
        )?);
        at_least("max_compute_workgroups_per_dimension", limits.max_compute_workgroups_per_dimension, 1)?;
        // On Metal, storage buffers draw on one table with the two uniforms.
        let shared_slots = limits.max_buffers_and_acceleration_structures_per_shader_stage as usize;
        let threads_per_group = 1 << threads.min(workgroup_bytes / LARGEST_STATE).min(THREADS).ilog2();
        let subgroups = features.contains(Features::SUBGROUP);
        // Stalls are forced only in tests, which then also cover the code for subgroups of any size.
        let one_size = subgroups && !stalls && narrowest == widest;
        let known_lanes =
            Some(widest as usize).filter(|&lanes| one_size && lanes <= threads_per_group.min(MOST_LANES));
        Ok(Self {
            known_lanes: known_lanes.unwrap_or(1),
            chunk_bytes,
            window_bytes: chunk_bytes,
            paged: false,
            sweeps: false,
            stops: false,
            as_if: None,
            bindings: bindings.min(MAX_BINDINGS).min(shared_slots.saturating_sub(2)),
            textures: [
                limits.max_sampled_textures_per_shader_stage,
                limits.max_storage_textures_per_shader_stage,
            ],
            groups_per_axis: limits.max_compute_workgroups_per_dimension,
            threads: threads_per_group,
            most_threads: threads,
            workgroup_bytes,
            immediate_bytes: if features.contains(Features::IMMEDIATES) {
                limits.max_immediate_size as usize
            } else {
                0
            },
            stalls,
            cooperative,
            in_browser,
            pace,
            weight: if compiles_slowly { LITTLE_WEIGHT } else { MAX_WEIGHT },
            settings: Settings::default(),
            rewrite: None,
            subgroups,
            natives: NATIVES.iter().filter(|each| features.contains(each.1)).map(|each| each.0).collect(),
            features,
        })
    }

    /// The source of a kernel that needs nothing generated, and whose file defines `run`.
    pub(crate) fn stand_alone(&self, file: &str) -> String {
        let constants =
            format!("const WORKGROUP = {}u;\nconst KNOWN_LANES = {}u;\n", self.threads, self.known_lanes);
        super::link::link([file, self.entry(), &constants].join("\n"), &self.natives, self.in_browser)
    }

    /// The source of a probe that takes up `ballast_bytes` of workgroup memory, if it has ballast.
    pub(crate) fn probe(&self, file: &str, ballast_bytes: u32) -> String {
        format!(
            "{}\n{file}\nconst WORKGROUP = {}u;\nconst BALLAST = {}u;\n",
            probes::COMMON,
            self.threads,
            ballast_bytes / 4
        )
    }

    /// The file with the entry point, for kernels that define `run`.
    pub(super) fn entry(&self) -> &'static str {
        if self.subgroups { workgroup::ENTRY_SUBGROUP } else { workgroup::ENTRY }
    }

    /// The limits that decide which settings are best.
    pub(crate) fn summary(&self) -> String {
        let subgroups = if self.subgroups { "with" } else { "without" };
        format!(
            "{} threads and {} bytes a workgroup, {subgroups} subgroups",
            self.most_threads, self.workgroup_bytes
        )
    }

    /// The same device, for arrays in pages of `bytes`, of which a dispatch binds at most `bindings`.
    pub(crate) fn paged(&self, bytes: u64, bindings: usize) -> Self {
        Self {
            chunk_bytes: bytes,
            window_bytes: bytes,
            paged: true,
            bindings: self.bindings.min(bindings),
            ..self.clone()
        }
    }

    /// The same device, for kernels that use only workgroup memory.
    pub(crate) fn without_subgroups(&self) -> Self {
        Self { subgroups: false, known_lanes: 1, cooperative: None, ..self.clone() }
    }

    /// A setting for work on `count` elements. Tiles that were tuned for a whole chunk may not fit a small one.
    pub(super) fn knob(&self, knob: Knob, count: usize) -> usize {
        let class = Class::of(
            self.as_if.map_or(count, |extent| if extent == Extent::Utmost { usize::MAX } else { 0 }),
        );
        (if self.window_bytes >= TUNED_WINDOW { self.settings.get(knob, class) } else { knob.usual(class) })
            as usize
    }

    /// The most threads that a workgroup can have if each takes `bytes` of its memory: a power of two.
    pub(crate) fn widest(&self, bytes: usize) -> usize {
        1 << self.most_threads.min(self.workgroup_bytes / bytes).ilog2()
    }

    /// How many chunks of an array a kernel fills at a time, if it may write anywhere in them.
    pub(super) fn sweep_chunks(&self) -> u64 {
        (self.bindings * 3 / 8).max(1) as u64
    }

    /// Past this weight a kernel is bound by arithmetic, and unrolling only slows its compilation.
    pub(super) fn light(&self) -> usize {
        self.weight / 5
    }

    /// Whether a patch's program is no more than a quad of the heaviest stage would be.
    pub(super) fn suits_a_thread(&self, program: &Program) -> bool {
        program.weight() <= 4 * self.weight && program.loop_turns() <= MOST_TURNS
    }
}

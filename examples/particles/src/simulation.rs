//! The particles' buffers, and the plan that moves, culls and sorts them.

use bytemuck::{Pod, Zeroable};
use wavefold::wgpu::{Buffer, BufferUsages, CommandEncoder};
use wavefold::{Array, Bins, Engine, Later, Order, Param, Plan, Result, Structs};

pub const CAPACITY: usize = 1 << 20;
/// The camera is this far from the centre, and looks along z.
pub const DISTANCE: f32 = 3.0;
pub const FURTHEST: f32 = 2.0 * DISTANCE;
const NEAR: f32 = 0.2;
const BINS: usize = 48;

/// `draw.wgsl` has the same struct.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Particle {
    position: [f32; 3],
    hue: f32,
    velocity: [f32; 3],
    size: f32,
}

/// What the user and the clock say about one frame.
#[derive(Clone, Copy)]
pub struct Settings {
    pub count: u32,
    pub far: f32,
    pub seconds: f32,
}

pub struct Simulation {
    pub particles: Buffer,
    /// The visible particles' indices, furthest first.
    pub order: Buffer,
    pub draw_arguments: Buffer,
    /// How many particles are at each depth, and how many are visible, as of a recent frame.
    pub statistics: (Vec<u32>, Vec<u32>),
    coming: Option<Later<(Vec<u32>, Vec<u32>)>>,
    engine: Engine,
    plan: Plan,
    count: Param<u32>,
    far: Param<f32>,
    seconds: Param<f32>,
}

/// A tilted disc with three arms, with each particle on a circular orbit.
fn disc() -> Structs<Particle> {
    let uniform = |seed: u64| Array::<f32>::random_uniform([CAPACITY], seed);
    let normal = |seed: u64| Array::<f32>::random_normal([CAPACITY], seed);
    let radius = uniform(1) * 1.6 + 0.1;
    let angle = (uniform(2) * 3.0).floor() * (std::f32::consts::TAU / 3.0) + &radius * 3.0 + normal(3) * 0.3;
    let tilted = |across: Array<f32>, along: Array<f32>, up: Array<f32>| {
        Array::stack([across, &along * 0.6 + &up * 0.8, along * 0.8 - up * 0.6], 1)
    };
    let (x, y) = (&radius * angle.cos(), &radius * angle.sin());
    Structs::zeroed(CAPACITY)
        .with(|p: &Particle| &p.position, tilted(x.clone(), y.clone(), normal(4) * 0.04))
        .with(|p| &p.velocity, tilted(-y, x, normal(5) * 0.04))
        .with(|p| &p.hue, &radius / 1.7)
        .with(|p| &p.size, uniform(6) * 0.01 + 0.004)
}

fn depth(particles: &Structs<Particle>) -> Array<f32> {
    particles.field(|p| &p.position[2]) + DISTANCE
}

impl Simulation {
    pub fn new(engine: Engine) -> Result<Self> {
        let particles = engine.to_buffer(&disc().words(), BufferUsages::empty())?;
        let order = engine.to_buffer(&Array::<u32>::zeros([CAPACITY]), BufferUsages::VERTEX)?;
        let draw_arguments =
            engine.to_buffer(&Array::from_vec(vec![4_u32, 0, 0, 0]), BufferUsages::INDIRECT)?;
        let (count, far, seconds) = (Param::new(0), Param::new(0.0), Param::new(0.0));

        // A spring pulls each particle to the centre.
        let mut moved = engine.wrap_structs::<Particle>(&particles, CAPACITY)?.head(&count);
        let before = moved.clone();
        for axis in 0..3 {
            let position = before.field(|p| &p.position[axis]);
            let velocity = before.field(|p| &p.velocity[axis]) - &position * &seconds;
            moved = moved
                .with(|p| &p.position[axis], position + &velocity * &seconds)
                .with(|p| &p.velocity[axis], velocity);
        }

        let depth = depth(&before);
        let visible = depth.gt(NEAR) & depth.lt(&far);
        let sorted = visible.nonzero().sort_by_key_with(&depth.filter(&visible), Order::descending());
        let plan = engine
            .plan()
            .write(&moved.words(), &particles, 0)
            .write(&sorted, &order, 0)
            .write(&sorted.length(), &draw_arguments, 4)
            .build()?;
        let statistics = Default::default();
        Ok(Self {
            particles,
            order,
            draw_arguments,
            statistics,
            coming: None,
            engine,
            plan,
            count,
            far,
            seconds,
        })
    }

    /// Encodes one frame. It never waits: the statistics are taken whenever they have come.
    pub fn step(&mut self, encoder: &mut CommandEncoder, settings: Settings) -> Result<()> {
        self.plan.set(&self.count, settings.count)?;
        self.plan.set(&self.far, settings.far)?;
        self.plan.set(&self.seconds, settings.seconds)?;
        self.plan.encode(encoder)?;

        if let Some(mut coming) = self.coming.take() {
            match coming.try_take()? {
                Some(statistics) => self.statistics = statistics,
                None => self.coming = Some(coming),
            }
        }
        if self.coming.is_none() {
            let live =
                self.engine.wrap_structs(&self.particles, CAPACITY)?.head(Array::scalar(settings.count));
            let depths = depth(&live).histogram(&Bins::even(BINS, 0.0, FURTHEST));
            let visible = self.engine.wrap_at::<u32>(&self.draw_arguments, 4, 1)?;
            self.coming = Some(self.engine.read_later(encoder, (&depths, &visible))?);
        }
        Ok(())
    }
}

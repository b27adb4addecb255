//! Stam's stable fluids, on a grid that wraps round. Pairs are in the order of the axes: down, then across.

use wavefold::wgpu::{CommandEncoder, TextureView};
use wavefold::{Array, Edge, Engine, Param, Plan, Result, iterate_while};

/// The radius of the pointer's trail, in cells.
const RADIUS: f32 = 7.0;
/// The solver stops once the cells gain or lose about this share of their fluid in a second.
const LEAK: f32 = 0.02;
const MOST_STEPS: usize = 40;
/// Keeps a quotient finite while nothing moves.
const TINY: f32 = 1e-12;

type Field = Array<f32>;

/// The pointer's path during one frame, in cells.
#[derive(Clone, Copy, Default)]
pub struct Stir {
    pub from: [f32; 2],
    pub to: [f32; 2],
    pub colour: [f32; 3],
    pub seconds: f32,
}

pub struct Fluid {
    plan: Plan,
    path: Param<f32>,
    colour: Param<f32>,
    seconds: Param<f32>,
}

/// The flow out of each cell. A cell holds the speeds through its bottom and its right side.
fn outflow([down, across]: &[Field; 2]) -> Field {
    down - down.roll(0, 1) + across - across.roll(1, 1)
}

/// The speeds that a pressure adds.
fn push(pressure: &Field) -> [Field; 2] {
    [0, 1].map(|axis| pressure - pressure.roll(axis, -1))
}

/// The pressure that leaves `flow` with no outflow, by conjugate gradients from a `guess`.
fn solve(flow: &[Field; 2], guess: &Field) -> Field {
    let residual = -(outflow(flow) + outflow(&push(guess)));
    let first = (guess.clone(), residual.clone(), residual.clone(), residual.square().mean());
    let ((pressure, ..), _) = iterate_while(first, MOST_STEPS, |(pressure, residual, direction, size)| {
        let effect = outflow(&push(&direction));
        let length = &size / ((&direction * &effect).mean() + TINY);
        let residual = residual - effect * &length;
        let next = residual.square().mean();
        let (turned, goes_on) = (&residual + &direction * (&next / (size + TINY)), next.gt(LEAK * LEAK));
        ((pressure + direction * length, residual, turned, next), goes_on)
    });
    pressure
}

impl Fluid {
    /// A fluid at rest, with a cell for each texel of `picture`.
    pub fn new(engine: &Engine, picture: &TextureView, size: [u32; 2]) -> Result<Self> {
        let [height, width] = size.map(|side| side as usize);
        let zeros = |shape: &[usize]| engine.live(&Field::zeros(shape));
        let (flow, dye) = ([zeros(&[height, width])?, zeros(&[height, width])?], zeros(&[height, width, 3])?);
        let pressure = zeros(&[height, width])?;
        let (path, colour, seconds) =
            (Param::array([2, 2], &[0.0; 4]), Param::array([3], &[0.0; 3]), Param::new(0.0));

        // The trail is strongest on the line that the pointer has drawn.
        let cell = [Field::arange(height).insert_axis(1), Field::arange(width)];
        let [[top, left], [bottom, right]] = path.to_array().unstack(0).map(|end| end.unstack(0));
        let (moved, away) = ([bottom - &top, right - &left], [&cell[0] - top, &cell[1] - left]);
        let dot = |a: &[Field; 2], b: &[Field; 2]| &a[0] * &b[0] + &a[1] * &b[1];
        let along = (dot(&away, &moved) / (dot(&moved, &moved) + TINY)).clamp(0.0, 1.0);
        let aside = [0, 1].map(|axis| (&away[axis] - &moved[axis] * &along) / RADIUS);
        let trail = (-dot(&aside, &aside)).exp() * (dot(&moved, &moved).sqrt() / RADIUS).minimum(1.0);

        // Each cell takes what was upstream a frame ago.
        let upstream = [0, 1]
            .map(|axis| &cell[axis] - (&flow[axis] + flow[axis].roll(axis as isize, 1)) * 0.5 * &seconds);
        let carried = |field: &Field, fading: f32| {
            field.sample(&upstream, Edge::Wrap) * (seconds.to_array() * -fading).exp()
        };
        let stirred = [0, 1].map(|axis| carried(&flow[axis], 0.1) + &trail * &moved[axis] * 5.0);
        let dyed = carried(&dye, 0.15);
        let dyed = &dyed + (colour.to_array() - &dyed) * trail.insert_axis(2);

        let solved = solve(&stirred, &pressure);
        let plan = (0..2).fold(engine.plan(), |plan, axis| {
            plan.update(&(&stirred[axis] + &push(&solved)[axis]), &flow[axis])
        });
        let opaque = dyed.pad([(0, 0), (0, 0), (0, 1)], 1.0);
        let plan =
            plan.update(&solved, &pressure).update(&dyed, &dye).write_texture(&opaque, picture).build()?;
        Ok(Self { plan, path, colour, seconds })
    }

    /// Encodes one frame.
    pub fn step(&mut self, encoder: &mut CommandEncoder, stir: &Stir) -> Result<()> {
        self.plan.set_array(&self.path, [stir.from, stir.to].as_flattened())?;
        self.plan.set_array(&self.colour, &stir.colour)?;
        self.plan.set(&self.seconds, stir.seconds)?;
        self.plan.encode(encoder)
    }
}

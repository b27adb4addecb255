//! The last resort for work that reaches across more of an array than a kernel can bind: it is done for one
//! piece of the array at a time, and the results are put together elementwise.

use super::target::{MOST_SWEEPS, Target};
use crate::DType::U32;
use crate::MAX_ELEMENTS;
use wavefold_ir::Function::{Add, And, Cast, Eq, Le, Lt, Maximum, Minimum, Mul, Select, Sub};
use wavefold_ir::{Dim, Factor, Id, Layout, Op, Primitive, Product, Rewriter, Search, Tally, Vertex};

/// The most rows or columns in a tile of a matrix product.
const TILE_SIDE: usize = 256;

struct Cutter<'a> {
    target: &'a Target,
    new: &'a mut Rewriter,
}

impl Cutter<'_> {
    /// The start and length of each piece of an array like `vertex`, unless it is better left whole. A kernel
    /// also binds the indices, the result so far and the next.
    fn pieces(&self, vertex: &Vertex) -> Option<Vec<(usize, usize)>> {
        let chunks = self.target.bindings.saturating_sub(3).max(1);
        let each = chunks * self.target.chunk_bytes as usize / vertex.dtype.bytes();
        let pieces = (0..vertex.count).step_by(each).map(|start| (start, each.min(vertex.count - start)));
        let in_memory = !matches!(vertex.op, Op::Iota | Op::Scalar | Op::Constant(_) | Op::Literal(_));
        (in_memory && (2..=MOST_SWEEPS).contains(&pieces.len())).then(|| pieces.collect())
    }

    /// Each of `indices` takes what `piece` gives for it, from the last piece that starts at or before it.
    fn choose(
        &mut self,
        indices: Id,
        pieces: &[(usize, usize)],
        piece: impl Fn(&mut Self, usize, usize) -> Id,
    ) -> Id {
        let mut result = piece(self, 0, pieces[0].1);
        for &(start, count) in &pieces[1..] {
            let earlier = self.new.stored(result);
            let (before, own) = (self.new.with(Lt, indices, start), piece(self, start, count));
            result = self.new.map(Select, &[before, earlier, own]);
        }
        self.new.stored(result)
    }

    fn take(&mut self, source: Id, indices: Id) -> Id {
        let (dtype, count) = (self.new.graph[source].dtype, self.new.graph[indices].count);
        let Some(pieces) = self.pieces(&self.new.graph[source]) else {
            return self.new.push(Op::TAKE, &[source, indices], dtype, count);
        };
        self.choose(indices, &pieces, |graph, start, length| {
            let piece = graph.new.slice(source, start as i64, length);
            let inputs = [graph.new.stored(piece), graph.new.with(Sub, indices, start)];
            graph.new.push(Op::TAKE, &inputs, dtype, count)
        })
    }

    fn view(&mut self, source: Id, layout: Layout, count: usize) -> Id {
        let (vertex, in_order) =
            (&self.new.graph[source], matches!(layout.dims[..], [Dim { stride: -1..=1, .. }]));
        if in_order || count > MAX_ELEMENTS || self.pieces(vertex).is_none() {
            return self.new.push(Op::View(layout), &[source], vertex.dtype, count);
        }
        let places = self.new.push(Op::Iota, &[], U32, vertex.count);
        let indices = self.new.push(Op::View(layout), &[places], U32, count);
        self.take(source, indices)
    }

    /// How many of a table's entries come before a value is the sum of how many do in each piece.
    fn search(&mut self, how: Search, [values, length, table]: [Id; 3], pieces: &[(usize, usize)]) -> Id {
        let (count, side) =
            (self.new.graph[values].count, if how == Search::Left { how } else { Search::Right });
        let mut passed = self.new.push(Op::Constant(0), &[], U32, count);
        for &(start, entries) in pieces {
            let (piece, reached) =
                (self.new.slice(table, start as i64, entries), self.new.with(Maximum, length, start));
            let within = self.new.with(Sub, reached, start);
            let inputs = [values, self.new.with(Minimum, within, entries), piece];
            let found = self.new.push(Op::Search(side), &inputs, U32, count);
            let total = self.new.map(Add, &[passed, found]);
            passed = self.new.stored(total);
        }
        if side == how {
            return passed;
        }
        // The last bin includes its top edge.
        let last =
            Layout::new([Dim { size: count as i64, stride: 0 }], self.new.graph[table].count as i64 - 1);
        let top = self.view(table, last, count);
        let flags = [self.new.map(Eq, &[passed, length]), self.new.map(Le, &[values, top])];
        let on_top = self.new.map(And, &flags);
        let inputs = [self.new.with(Sub, passed, 1), self.new.push(Op::Map(Cast), &[on_top], U32, count)];
        self.new.map(Sub, &inputs)
    }

    /// Each piece of about `each` words passes over any place outside it.
    fn tally(&mut self, whole: &Vertex, Tally { words, inner, .. }: Tally, each: usize) -> Id {
        let (places, each) = (whole.count / (words * inner), (each / (words * inner)).max(1));
        let piece = |start: usize| {
            let (mut inputs, count) = (whole.inputs.clone(), each.min(places - start) * words * inner);
            inputs[0] = self.new.with(Sub, inputs[0], start);
            self.new.add(Vertex { inputs, count, ..whole.clone() })
        };
        let pieces = Vec::from_iter((0..places).step_by(each).map(piece));
        let joined = self.new.push(Op::Join { rows: words }, &pieces, U32, whole.count);
        self.new.stored(joined)
    }

    /// Matrices of `[rows, columns]`, each transposed.
    fn transposed(&mut self, source: Id, [rows, columns]: [usize; 2]) -> Id {
        let count = self.new.graph[source].count;
        let layout = Layout::of([(count / (rows * columns), rows * columns), (columns, 1), (rows, columns)]);
        let turned = self.view(source, layout, count);
        self.new.stored(turned)
    }

    /// Lays each large matrix out so that what one tile touches of it lies close together.
    fn matmul(&mut self, vertex: &Vertex, mut product: Box<Product>) -> Id {
        let (mut inputs, terms, chunk_bytes) =
            (vertex.inputs.clone(), product.terms, self.target.chunk_bytes);
        for (input, Factor { side, along_terms, .. }) in inputs.iter_mut().zip(&mut product.factors) {
            let closer = TILE_SIDE.min(*side) * terms <= product.part_length.min(terms) * *side;
            if closer != *along_terms && self.new.graph[*input].bytes() > chunk_bytes {
                *input = self.transposed(*input, if *along_terms { [*side, terms] } else { [terms, *side] });
                *along_terms = closer;
            }
        }
        let [rows, columns] = product.factors.each_ref().map(|factor| factor.side);
        let swapped = rows < columns && vertex.bytes() > chunk_bytes;
        if swapped {
            inputs.reverse();
            product.factors.reverse();
        }
        let sums = self.new.add(Vertex { op: Primitive::Matmul(product).into(), inputs, ..*vertex });
        if swapped { self.transposed(sums, [columns, rows]) } else { sums }
    }

    /// The caller's operator may take more words than there are bindings, so they are put in one array.
    fn interleaved(&mut self, mut vertex: Vertex, words: usize) -> Id {
        let count = self.new.graph[vertex.inputs[0]].count;
        let numbers = self.new.coordinates(words, [(count, 0), (words, 1)]);
        let (each, inputs) = (Vec::from_iter((0..words).map(|word| (word, 1))), vertex.inputs.clone());
        let together = self.choose(numbers, &each, |graph, word, _| {
            graph.new.push(
                Op::View(Layout::of([(count, 1), (words, 0)])),
                &[inputs[word]],
                U32,
                count * words,
            )
        });
        for (offset, input) in (0..).zip(&mut vertex.inputs[..words]) {
            *input = self.new.push(
                Op::View(Layout { offset, ..Layout::of([(count, words)]) }),
                &[together],
                U32,
                count,
            );
        }
        self.new.add(vertex)
    }

    fn rewrite(&mut self, vertex: Vertex) -> Id {
        let inputs = &vertex.inputs[..];
        match &vertex.op {
            // It may start within a chunk, and so take a binding more than its size needs.
            Op::Borrowed(_) => {
                let borrowed = self.new.add(vertex);
                self.new.stored(borrowed)
            }
            &Op::Take { rows, inner } if self.pieces(&self.new.graph[inputs[0]]).is_some() => {
                let (width, places) =
                    (self.new.graph[inputs[0]].count / rows, self.new.graph[inputs[0]].count);
                let starts = self.new.coordinates(places, [(rows, width), (vertex.count / rows, 0)]);
                let mut flat = inputs[1];
                if inner > 1 {
                    let within = self.new.coordinates(inner, [(vertex.count / inner, 0), (inner, 1)]);
                    let groups = self.new.with(Mul, flat, inner);
                    flat = self.new.map(Add, &[groups, within]);
                }
                if rows > 1 {
                    flat = self.new.map(Add, &[starts, flat]);
                }
                self.take(inputs[0], flat)
            }
            Op::View(layout) => self.view(inputs[0], layout.clone(), vertex.count),
            &Op::Search(how) => match self.pieces(&self.new.graph[inputs[inputs.len() - 1]]) {
                Some(pieces) => self.search(how, [inputs[0], inputs[1], inputs[inputs.len() - 1]], &pieces),
                None => self.new.add(vertex),
            },
            &Op::Primitive(Primitive::Tally(tally)) => match self.pieces(&vertex) {
                Some(pieces) => self.tally(&vertex, tally, pieces[0].1),
                None => self.new.add(vertex),
            },
            Op::Primitive(Primitive::Matmul(product)) => self.matmul(&vertex, product.clone()),
            &Op::Primitive(Primitive::UserScan { words: words @ 2.., .. }) => self.interleaved(vertex, words),
            Op::Primitive(Primitive::UserFold(_)) if inputs.len() > 1 => {
                let words = inputs.len();
                self.interleaved(vertex, words)
            }
            _ => self.new.add(vertex),
        }
    }
}

/// The graph in pieces, unless that would not help.
pub(super) fn rewrite(whole: &Rewriter, target: &Target) -> Option<Rewriter> {
    let pieces = whole.then(|new, vertex| Cutter { target, new }.rewrite(vertex));
    // A page is sent anew for each pass over it.
    (!target.paged && pieces.origins.len() > whole.origins.len()).then_some(pieces)
}

//! Complex arithmetic on the vertices of a graph that is being rewritten.

use wavefold_ir::Function::{self, Add, And, Cast, Mul, Neg, Select, Shr, Sub};
use wavefold_ir::{DType, Dim, Id, Layout, Op, Rewriter, Section, Split};

/// The vertices of the real and the imaginary parts.
pub(super) type Parts = [Id; 2];

pub(super) struct Complex<'a> {
    pub(super) new: &'a mut Rewriter,
    pub(super) dtype: DType,
}

impl Complex<'_> {
    fn count(&self, id: Id) -> usize {
        self.new.graph[id].count
    }

    pub(super) fn view<const N: usize>(&mut self, id: Id, dims: [(usize, usize); N], offset: usize) -> Id {
        let layout = Layout::new(
            dims.map(|(size, stride)| Dim { size: size as i64, stride: stride as i64 }),
            offset as i64,
        );
        let (dtype, count) = (self.new.graph[id].dtype, layout.count() as usize);
        self.new.push(Op::View(layout), &[id], dtype, count)
    }

    pub(super) fn parts(&mut self, pairs: Id) -> Parts {
        [0, 1].map(|part| self.view(pairs, [(self.count(pairs) / 2, 2)], part))
    }

    pub(super) fn pairs(&mut self, parts: Parts) -> Id {
        let rows = self.count(parts[0]);
        self.new.push(Op::Join { rows }, &parts, self.dtype, 2 * rows)
    }

    pub(super) fn table(&mut self, sections: &[Section]) -> Id {
        let (op, dtype) = (Op::Table(sections.into()), self.dtype);
        let known =
            self.new.graph.vertices.iter().rposition(|vertex| vertex.op == op && vertex.dtype == dtype);
        let values: usize = sections.iter().map(|section| section.values()).sum();
        known.unwrap_or_else(|| self.new.push(op, &[], dtype, 2 * values))
    }

    /// `value`, as many times as `like` has elements.
    pub(super) fn filled(&mut self, like: Id, value: f64) -> Id {
        self.new.push(Op::Constant(self.dtype.encode(value)), &[], self.dtype, self.count(like))
    }

    pub(super) fn cast(&mut self, id: Id, dtype: DType) -> Id {
        self.new.push(Op::Map(Cast), &[id], dtype, self.count(id))
    }

    pub(super) fn each(&mut self, function: Function, a: Parts, b: Parts) -> Parts {
        [0, 1].map(|part| self.new.map(function, &[a[part], b[part]]))
    }

    pub(super) fn times(&mut self, [a, b]: Parts, [c, d]: Parts) -> Parts {
        let ([ac, ad], [bd, bc]) = (self.each(Mul, [a, a], [c, d]), self.each(Mul, [b, b], [d, c]));
        [self.new.map(Sub, &[ac, bd]), self.new.map(Add, &[ad, bc])]
    }

    pub(super) fn conjugate(&mut self, [re, im]: Parts) -> Parts {
        [re, self.new.map(Neg, &[im])]
    }

    pub(super) fn scaled(&mut self, z: Parts, by: f64) -> Parts {
        let by = self.filled(z[0], by);
        self.each(Mul, z, [by; 2])
    }

    /// `values` where `kept`, and otherwise zero.
    pub(super) fn only(&mut self, kept: Id, values: Id) -> Id {
        let zero = self.filled(values, 0.0);
        self.new.map(Select, &[kept, values, zero])
    }

    /// `exp(-2 pi i k / of)` for each `k` of `turns`.
    pub(super) fn roots(&mut self, turns: Id, of: usize) -> Parts {
        let (shift, sections) = Section::two_levels(of);
        let (table, coarse) = (self.table(&sections), self.new.with(Shr, turns, shift));
        let low = self.new.with(And, turns, (1 << shift) - 1);
        let [coarse, fine] = [coarse, self.new.with(Add, low, sections[0].values())].map(|at| {
            self.parts(table).map(|part| self.new.push(Op::TAKE, &[part, at], self.dtype, self.count(at)))
        });
        self.times(coarse, fine)
    }

    /// One value for each place along the middle of `split`, in every line.
    pub(super) fn spread(&mut self, values: Id, Split { outer, length, inner }: Split) -> Id {
        self.view(values, [(outer, 0), (length, 1), (inner, 0)], 0)
    }

    /// The lines of `split` that have, at each place, what those of `pairs` have where `places` says.
    pub(super) fn picked(&mut self, pairs: Id, places: Id, split: Split) -> Parts {
        let (op, places) = (Op::Take { rows: split.outer, inner: split.inner }, self.spread(places, split));
        self.parts(pairs).map(|part| self.new.push(op.clone(), &[part, places], self.dtype, split.count()))
    }
}

// One of Stockham's passes.
//
// Each line has EACH_T butterflies of RADIX_T points, and SPAN_T is the product of the radices before. A thread takes
// TURNS_T of them, and holds all their points while the others read theirs.
//
// Bluestein's convolution comes back through the same passes, between conjugates. Of a butterfly's points, only
// GIVEN_T then start as anything but zero, and only KEPT_T end among the results.
// Needs: those, `butterfly`, TWIDDLES_T (where its twiddles start in the table), and its flags.

fn pass_T(thread: u32, back: bool) {
    var held: array<array<Point, RADIX_T>, TURNS_T>;
    for (var turn = 0u; turn < TURNS_T; turn++) {
        let item = thread + turn * WORKGROUP;
        if (turn + 1u) * WORKGROUP <= LINES * EACH_T || item < LINES * EACH_T {
            let seat = seat_of(item, EACH_T, ACROSS_T);
            var x: array<Point, RADIX_T>;
            if FETCHES_T && !back {
                let source = source_of(seat.x);
                for (var t = 0u; t < GIVEN_T; t++) {
                    x[t] = fetch(source, seat.y + t * EACH_T);
                }
            }
            if READS_T && !(FETCHES_T && !back) {
                for (var t = 0u; t < RADIX_T; t++) {
                    x[t] = cells[cell_of(seat.x, seat.y + t * EACH_T)];
                    if LATER_T && t > 0u {
                        x[t] = turned(x[t], entry(seat.y % SPAN_T + TWIDDLES_T + t * SPAN_T - SPAN_T));
                    }
                }
                if CHIRPS && !LATER_T && back {
                    for (var t = 0u; t < RADIX_T; t++) {
                        x[t] = conjugate(turned(x[t], entry(FILTER + seat.y + t * EACH_T)));
                    }
                }
            }
            held[turn] = butterfly(x);
        }
    }
    if READS_T && WRITES_T {
        workgroupBarrier();
    }
    for (var turn = 0u; turn < TURNS_T; turn++) {
        let item = thread + turn * WORKGROUP;
        if (turn + 1u) * WORKGROUP <= LINES * EACH_T || item < LINES * EACH_T {
            let seat = seat_of(item, EACH_T, ACROSS_T);
            let first = seat.y / SPAN_T * SPAN_T * RADIX_T + seat.y % SPAN_T;
            if LAST_T && back == CHIRPS {
                let sink = sink_of(seat.x);
                var twist = Point();
                if TWISTS {
                    twist = twist_of(sink, first);
                }
                for (var t = 0u; t < KEPT_T; t++) {
                    let at = first + t * SPAN_T;
                    var z = held[turn][t];
                    if CHIRPS {
                        z = turned(conjugate(z), entry(CHIRP + min(at, LENGTH - 1u)));
                    }
                    // The second factor is the same for a whole line, so few of a subgroup's lookups differ.
                    if TWISTS {
                        z = turned(z, turned(twist, twist_of(sink, t * SPAN_T)));
                    }
                    if STAGED_OUT {
                        cells[cell_of(seat.x, at)] = z;
                    } else {
                        deliver(sink, at, z);
                    }
                }
            }
            if HANDS_ON_T && !(LAST_T && back) {
                for (var t = 0u; t < RADIX_T; t++) {
                    cells[cell_of(seat.x, first + t * SPAN_T)] = held[turn][t];
                }
            }
        }
    }
    if WRITES_T {
        workgroupBarrier();
    }
}

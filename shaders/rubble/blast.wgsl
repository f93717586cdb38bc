
// How blasts throw rubble.

const BLAST_WORDS = 18u;
const MAX_BLASTS_PER_PIECE = 8u;
const MIN_KICK = 128i;
const MAX_SIGHT_STEPS = 64i;
const SIGHT_DEPTH = 256i;
const BLAST_DEPTH = 512i;

fn listed(at: u32) -> i32 {
    return bitcast<i32>(lists[at]);
}

fn listed3(at: u32) -> Triple {
    return vec3(listed(at), listed(at + 1u), listed(at + 2u));
}

fn is_in_sight(line: Triple) -> bool {
    let steps = min((largest(line) >> CELL_BITS) + 1, MAX_SIGHT_STEPS);
    let stride = over3(line, steps);
    var point = piece.position;
    var is_free = true;
    for (var done = 1i; done < steps && is_free; done++) {
        let before = point.y;
        point = limit(point + stride, WORLD_EDGE);
        let gap = gap_at(point);
        let lowest = floor_at(gap, point);
        let end = point.y + stride.y;
        let ends_near = end >= lowest - BLAST_DEPTH && end < gap.ceiling + BLAST_DEPTH;
        is_free = min(before, point.y) >= lowest - SIGHT_DEPTH && before < gap.ceiling && (done + 1 < steps || ends_near);
    }
    return is_free;
}

// The velocity that blasts add to the piece.
fn kick() -> Triple {
    var total = vec3(0i);
    var felt = 0u;
    for (var at = 0u; at < tick.blast_count * BLAST_WORDS && felt < MAX_BLASTS_PER_PIECE; at += BLAST_WORDS) {
        if any(piece.position < listed3(at + 1u)) || any(piece.position > listed3(at + 4u)) {
            continue;
        }
        let shift = vec3(lists[at + 16u]);
        let offset = (piece.position - listed3(at + 7u)) >> shift;
        let axis = listed3(at + 10u);
        let along = clamp(fixed_dot(offset, axis, UNIT_BITS), 0, listed(at + 13u));
        let away = offset + rounded3(axis * -along, UNIT_BITS);
        let distance = fixed_length(away);
        let outer = listed(at + 15u);
        let severity = min(over(max(outer - distance, 0) << 8u, max(outer - listed(at + 14u), 1)), 256);
        let speed = min((power(listed(at) + piece.mobility) * severity) >> 8u, MAX_SPEED);
        if speed < MIN_KICK {
            continue;
        }
        felt++;
        if lists[at + 17u] != 0u && (piece.flags & NEW) == 0u && !is_in_sight(-away << shift) {
            continue;
        }
        var direction = select(over3(away * UNIT, max(distance, 1)), vec3(0, UNIT, 0), distance == 0);
        if piece.phase == RESTING {
            direction.y = max(direction.y, UNIT / 2);
        }
        total += rounded3(direction * speed, UNIT_BITS);
    }
    return total;
}

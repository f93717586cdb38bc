use super::Bond;

/// For a small graph, each fragment's neighbours as one bit each.
#[derive(Debug)]
pub(crate) struct Neighbours {
    /// The 64-bit words in a row: 1, 4 or 12.
    pub width: usize,
    pub rows: Vec<u64>,
}

impl Neighbours {
    /// `None` if the graph is too large, or if one bit would stand for two bonds.
    pub(super) fn new(fragments: usize, bonds: &[Bond]) -> Option<Self> {
        let width = [1, 4, 12].into_iter().find(|width| fragments <= 64 * width)?;
        let mut rows = vec![0_u64; fragments * width];
        for (fragment, other) in bonds.iter().flat_map(|bond| [(bond.a, bond.b), (bond.b, bond.a)])
        {
            let word = &mut rows[fragment as usize * width + other as usize / 64];
            if *word >> (other % 64) & 1 != 0 {
                return None;
            }
            *word |= 1 << (other % 64);
        }
        Some(Self { width, rows })
    }
}

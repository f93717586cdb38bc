//! `Factor::solve` as phases. Pivots that do not wait for each other form a round, and go together.

use super::phases::{MINUS, Operation, PLAIN, TRANSPOSED, Writer};
use crate::backend::gpu::layout::Phase;
use crate::stress::factor::{Factor, Pivot};
use crate::stress::layout::{blocks_for, set_item};

/// Pivots are ranked by round, and their transfers follow the same order.
struct Rows {
    /// By node. The ground's comes last, and its motion is never written.
    ranks: Vec<u32>,
    /// By rank: its load times its inverse, the load that goes to its base, and its motion.
    scaled: u32,
    left: u32,
    motions: u32,
    /// By node, the first of its transfers' rows. They hold shares, and then terms of its motion.
    transfers: Vec<u32>,
    /// By node, the rows that add up to its load when it is eliminated.
    loads: Vec<Vec<u32>>,
}

/// Returns the rows of the motions, by node.
pub fn write_factor(writer: &mut Writer, factor: &Factor, loads: u32) -> u32 {
    let rounds = rounds(factor);
    let rows = Rows::new(writer, factor, &rounds, loads);
    let ways_back: Vec<_> =
        rounds.iter().map(|round| rows.eliminate(writer, factor, round)).collect();
    for (round, products) in rounds.iter().zip(ways_back).rev() {
        rows.substitute(writer, factor, round, products);
    }
    let (nodes, picks) = (rows.ranks.len(), writer.table(rows.ranks.iter().copied()));
    let motions = writer.rows(nodes);
    writer.push(Phase { plus: rows.motions, picks, ..Phase::new(Operation::Keep, nodes, motions) });
    motions
}

fn rounds(factor: &Factor) -> Vec<Vec<&Pivot>> {
    let (mut rounds, mut earliest) = (Vec::new(), vec![0; factor.pivots.len() + 1]);
    for pivot in &factor.pivots {
        let round = earliest[pivot.node as usize];
        rounds.resize_with(rounds.len().max(round + 1), Vec::new);
        rounds[round].push(pivot);
        for node in
            factor.transfers_of(pivot).iter().map(|transfer| transfer.node).chain([pivot.base])
        {
            earliest[node as usize] = earliest[node as usize].max(round + 1);
        }
    }
    rounds
}

fn write_matrices<const N: usize>(writer: &mut Writer, all: &[[f32; N]]) -> u32 {
    let mut blocks = blocks_for(all.len());
    all.iter().enumerate().for_each(|(at, &matrix)| set_item(&mut blocks, at, matrix));
    writer.blocks(&blocks)
}

impl Rows {
    fn new(writer: &mut Writer, factor: &Factor, rounds: &[Vec<&Pivot>], loads: u32) -> Self {
        let nodes = factor.pivots.len() + 1;
        let [scaled, left, motions] = [(); 3].map(|()| writer.rows(nodes));
        let (mut ranks, mut transfers) = (vec![nodes as u32 - 1; nodes], vec![0; nodes]);
        for (rank, pivot) in (0..).zip(rounds.iter().flatten()) {
            ranks[pivot.node as usize] = rank;
            transfers[pivot.node as usize] = writer.rows(pivot.transfers.len());
        }
        let mut loads: Vec<_> = (loads..).take(nodes).map(|row| vec![row]).collect();
        for pivot in &factor.pivots {
            let node = pivot.node as usize;
            for (share, transfer) in (transfers[node]..).zip(factor.transfers_of(pivot)) {
                loads[transfer.node as usize].push(share);
            }
            loads[pivot.base as usize].push(left + ranks[node]);
        }
        Self { ranks, scaled, left, motions, transfers, loads }
    }

    fn rank(&self, node: u32) -> u32 {
        self.ranks[node as usize]
    }

    /// (position in the round, row) for each transfer.
    fn transfers(&self, round: &[&Pivot]) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..).zip(round).flat_map(|(at, pivot)| {
            let rows = self.transfers[pivot.node as usize]..;
            rows.take(pivot.transfers.len()).map(move |row| (at, row))
        })
    }

    /// Returns the phases that multiply by the round's inverses and by its transfers.
    fn eliminate(&self, writer: &mut Writer, factor: &Factor, round: &[&Pivot]) -> [Phase; 2] {
        let (first, count) = (self.rank(round[0].node), round.len());
        let inverses: Vec<_> = round.iter().map(|pivot| pivot.inverse).collect();
        let transfers = round.iter().flat_map(|pivot| factor.transfers_of(pivot));
        let squares: Vec<[f32; 36]> =
            transfers.map(|transfer| bytemuck::cast(transfer.matrix)).collect();
        let by_inverse = Phase {
            numbers: write_matrices(writer, &inverses),
            ..Phase::new(Operation::Triangle, count, self.scaled + first)
        };
        let by_transfer = Phase {
            numbers: write_matrices(writer, &squares),
            ..Phase::new(Operation::Square, squares.len(), self.transfers[round[0].node as usize])
        };

        let loads = (0..).zip(round).flat_map(|(at, pivot)| {
            self.loads[pivot.node as usize].iter().map(move |&row| (at, row))
        });
        let lists = writer.lists(count, loads.clone());
        writer.push_sums(Phase { detail: PLAIN, ..by_inverse }, &lists);
        let owners =
            self.transfers(round).map(|(at, row)| (row - by_transfer.to, by_inverse.to + at));
        let lists = writer.lists(squares.len(), owners);
        writer.push_sums(Phase { detail: TRANSPOSED, ..by_transfer }, &lists);
        let shares = self.transfers(round).map(|(at, row)| (at, row | MINUS));
        let lists = writer.lists(count, loads.chain(shares));
        writer.push_sums(Phase::new(Operation::Keep, count, self.left + first), &lists);
        [by_inverse, by_transfer]
    }

    fn substitute(
        &self,
        writer: &mut Writer,
        factor: &Factor,
        round: &[&Pivot],
        [by_inverse, by_transfer]: [Phase; 2],
    ) {
        let offsets = round.iter().flat_map(|pivot| {
            let transfers = factor.transfers_of(pivot).iter();
            transfers.flat_map(|transfer| [self.rank(transfer.node), self.rank(pivot.base) | MINUS])
        });
        let list = writer.table(offsets);
        writer.push(Phase { source: self.motions, list, detail: PLAIN, ..by_transfer });
        let terms = writer.lists(round.len(), self.transfers(round));
        let phase = Phase {
            first: by_inverse.to,
            detail: TRANSPOSED,
            plus: self.motions,
            picks: writer.table(round.iter().map(|pivot| self.rank(pivot.base))),
            to: self.motions + self.rank(round[0].node),
            ..by_inverse
        };
        writer.push_sums(phase, &terms);
    }
}

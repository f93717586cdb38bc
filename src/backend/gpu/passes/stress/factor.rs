//! `Factor::solve` as phases. Pivots that do not wait for each other form a round, and go together.

use super::phases::{Operation, PLAIN, TRANSPOSED, Writer};
use super::words::Sums;
use crate::backend::gpu::layout::Phase;
use crate::stress::factor::{Factor, Pivot};
use crate::stress::lists::{Lists, MINUS};

/// Pivots are ranked by round, and their transfers follow the same order.
struct Rows {
    /// By node. The ground, and any node with no edge, has the last, whose motion is never written.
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

/// Returns the last phase, which puts the motions in the order of their nodes, for the caller to push.
pub fn write_factor(writer: &mut Writer, factor: &Factor, nodes: usize, loads: u32) -> Phase {
    let rounds = rounds(factor, nodes);
    let rows = Rows::new(writer, factor, &rounds, nodes, loads);
    let ways_back: Vec<_> =
        rounds.iter().map(|round| rows.eliminate(writer, factor, round)).collect();
    for (round, products) in rounds.iter().zip(ways_back).rev() {
        rows.substitute(writer, factor, round, products);
    }
    let picks = writer.words.slice(&rows.ranks);
    Phase { plus: rows.motions, picks, ..Phase::new(Operation::Keep, nodes, writer.rows(nodes)) }
}

fn rounds(factor: &Factor, nodes: usize) -> Vec<Vec<&Pivot>> {
    let (mut rounds, mut earliest) = (Vec::new(), vec![0; nodes]);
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

/// A square as `stress/matrices.wgsl` reads it.
fn lower_first(matrix: &[[f32; 6]; 6]) -> [f32; 36] {
    let (mut numbers, mut lower, mut upper) = ([0.0; 36], 0, 21);
    for (diagonal, row) in matrix.iter().enumerate() {
        numbers[lower..][..=diagonal].copy_from_slice(&row[..=diagonal]);
        numbers[upper..][..5 - diagonal].copy_from_slice(&row[diagonal + 1..]);
        (lower, upper) = (lower + diagonal + 1, upper + 5 - diagonal);
    }
    numbers
}

/// From (item, row), in the order that each item sums them.
fn sums(writer: &mut Writer, items: usize, rows: impl Iterator<Item = (u32, u32)> + Clone) -> Sums {
    writer.words.lists(&Lists::new(items, rows), 0)
}

impl Rows {
    fn new(
        writer: &mut Writer,
        factor: &Factor,
        rounds: &[Vec<&Pivot>],
        nodes: usize,
        loads: u32,
    ) -> Self {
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
        let transfers = round.iter().flat_map(|pivot| factor.transfers_of(pivot));
        let squares = transfers.clone().count();
        let by_inverse = Phase {
            numbers: writer.words.aligned(round.iter().map(|pivot| pivot.inverse)),
            source: 0,
            ..Phase::new(Operation::Triangle, count, self.scaled + first)
        };
        let by_transfer = Phase {
            numbers: writer.words.aligned(transfers.map(|transfer| lower_first(&transfer.matrix))),
            source: 0,
            ..Phase::new(Operation::Square, squares, self.transfers[round[0].node as usize])
        };

        let loads = (0..).zip(round).flat_map(|(at, pivot)| {
            self.loads[pivot.node as usize].iter().map(move |&row| (at, row))
        });
        let lists = sums(writer, count, loads.clone());
        writer.push_sums(Phase { detail: PLAIN, ..by_inverse }, &lists);
        let owners =
            self.transfers(round).map(|(at, row)| (row - by_transfer.to, by_inverse.to + at));
        let lists = sums(writer, squares, owners);
        writer.push_sums(Phase { detail: TRANSPOSED, ..by_transfer }, &lists);
        let shares = self.transfers(round).map(|(at, row)| (at, row | MINUS));
        let lists = sums(writer, count, loads.chain(shares));
        writer.push_sums(
            Phase { source: 0, ..Phase::new(Operation::Keep, count, self.left + first) },
            &lists,
        );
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
        let (pairs, listed) = (writer.words.table(offsets), by_transfer.count);
        writer.push(Phase { source: self.motions, pairs, listed, detail: PLAIN, ..by_transfer });
        let terms = sums(writer, round.len(), self.transfers(round));
        let phase = Phase {
            first: by_inverse.to,
            detail: TRANSPOSED,
            plus: self.motions,
            picks: writer.words.table(round.iter().map(|pivot| self.rank(pivot.base))),
            to: self.motions + self.rank(round[0].node),
            ..by_inverse
        };
        writer.push_sums(phase, &terms);
    }
}

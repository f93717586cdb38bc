//! Groups nodes into aggregates that move as one, by pairing along the stiffest edges.

use super::layout::GROUND;
use super::lists::{Lists, NONE};

/// An edge joins two groups only if it has this share of the stiffest edge's weight in one.
/// Two stiff groups on a soft joint move apart, and no coarser level could show it.
pub(super) const STRONG: f32 = 1.0 / 16.0;

/// Nodes and weighted edges. Node 0 is the ground, which joins no group.
#[derive(Debug, Clone)]
pub(crate) struct Network {
    pub ends: Vec<[u32; 2]>,
    pub weights: Vec<f32>,
    /// By node, the weight of the stiffest edge at or inside it.
    pub(super) stiffest: Vec<f32>,
}

/// A network, and how a finer one maps to it.
#[derive(Debug)]
pub(super) struct Coarser {
    pub network: Network,
    /// By finer node.
    pub parents: Vec<u32>,
    /// By finer edge; [`NONE`] for one inside an aggregate.
    pub edges: Vec<u32>,
}

impl Network {
    pub(super) fn new(nodes: usize, ends: Vec<[u32; 2]>, weights: Vec<f32>) -> Self {
        let mut stiffest = vec![0.0; nodes];
        for (ends, &weight) in ends.iter().zip(&weights) {
            ends.iter().for_each(|&end| raise(&mut stiffest[end as usize], weight));
        }
        Self { ends, weights, stiffest }
    }

    pub(crate) fn nodes(&self) -> usize {
        self.stiffest.len()
    }

    /// Pairs the nodes so many times, or until that is enough.
    pub(super) fn coarsen(&self, pairings: usize, is_enough: impl Fn(&Self) -> bool) -> Coarser {
        let mut coarser = self.pair();
        for _ in 1..pairings {
            if is_enough(&coarser.network) {
                break;
            }
            let next = coarser.network.pair();
            coarser.parents.iter_mut().for_each(|parent| *parent = next.parents[*parent as usize]);
            let onward = |edge: u32| next.edges.get(edge as usize).copied().unwrap_or(NONE);
            coarser.edges.iter_mut().for_each(|edge| *edge = onward(*edge));
            coarser.network = next.network;
        }
        coarser
    }

    fn pair(&self) -> Coarser {
        let order = self.stiffest_first();
        let (mut parents, mut count) = self.groups(&order, STRONG);
        // The hierarchy must end, even where every joint is soft.
        if 8 * count > 7 * self.nodes() {
            (parents, count) = self.groups(&order, 0.0);
        }
        self.contract(parents, count)
    }

    /// The edges that do not touch the ground, sorted to within an eighth of their weights.
    fn stiffest_first(&self) -> Vec<u32> {
        const BUCKETS: usize = 256;
        let rank = |weight: f32| weight.to_bits() >> 20;
        let top = self.stiffest.iter().map(|&weight| rank(weight)).max().unwrap_or(0);
        let bucket = |(&[a, b], &weight): (&[u32; 2], &f32)| match a == GROUND || b == GROUND {
            true => BUCKETS,
            false => (top.saturating_sub(rank(weight)) as usize).min(BUCKETS - 1),
        };
        let buckets = self.ends.iter().zip(&self.weights).map(bucket).map(|bucket| bucket as u32);
        let Lists { starts, entries: mut order } = Lists::new(BUCKETS + 1, buckets.zip(0..));
        order.truncate(starts[BUCKETS] as usize);
        order
    }

    /// Each node's group, numbered by lowest node, and how many there are.
    fn groups(&self, order: &[u32], strong: f32) -> (Vec<u32>, usize) {
        let mut leaders = vec![NONE; self.nodes()];
        // By node, its stiffest neighbour, whose group it joins if it finds no partner.
        let mut nearest = vec![NONE; self.nodes()];
        for &edge in order {
            let [a, b] = self.ends[edge as usize].map(|end| end as usize);
            let is_free = [leaders[a] == NONE, leaders[b] == NONE];
            if is_free == [false; 2] {
                continue;
            }
            let weight = self.weights[edge as usize];
            let binds = [a, b].map(|end| weight >= strong * self.stiffest[end]);
            if is_free == [true; 2] && binds != [false; 2] {
                (leaders[a], leaders[b]) = (a as u32, a as u32);
            }
            for (end, other, binds) in [(a, b, binds[0]), (b, a, binds[1])] {
                if binds && nearest[end] == NONE {
                    nearest[end] = other as u32;
                }
            }
        }
        let (mut numbers, mut count) = (vec![NONE; self.nodes()], 0);
        let parents = (0..self.nodes()).map(|node| {
            let adopted = leaders.get(nearest[node] as usize).copied().unwrap_or(NONE);
            let leader = [leaders[node], adopted].into_iter().find(|&leader| leader != NONE);
            let number = &mut numbers[leader.map_or(node, |leader| leader as usize)];
            if *number == NONE {
                (*number, count) = (count, count + 1);
            }
            *number
        });
        (parents.collect(), count as usize)
    }

    /// Merges each group into a node, and the edges between two groups into one.
    fn contract(&self, parents: Vec<u32>, count: usize) -> Coarser {
        let mapped = self.ends.iter().map(|ends| ends.map(|end| parents[end as usize]));
        let mapped: Vec<_> = mapped.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        let lower_ends = mapped.iter().map(|&[a, b]| if a == b { count as u32 } else { a });
        let Lists { starts, entries: order } = Lists::new(count + 1, lower_ends.zip(0..));
        let crossing = &order[..starts[count] as usize];

        let mut edges = vec![NONE; self.ends.len()];
        let (mut ends, mut weights) = (vec![[0; 2]; crossing.len()], vec![0.0; crossing.len()]);
        // By upper end, the last lower end that had an edge to it, and that edge.
        let (mut latest, mut len) = (vec![[NONE; 2]; count], 0);
        for &edge in crossing {
            let [a, b] = mapped[edge as usize];
            let [seen_from, seen_as] = latest[b as usize];
            let merged = std::hint::select_unpredictable(seen_from == a, seen_as, len);
            len += u32::from(seen_from != a);
            (latest[b as usize], edges[edge as usize]) = ([a, merged], merged);
            ends[merged as usize] = [a, b];
            weights[merged as usize] += self.weights[edge as usize];
        }
        ends.truncate(len as usize);
        weights.truncate(len as usize);
        let mut network = Self::new(count, ends, weights);
        for (&parent, &stiffest) in parents.iter().zip(&self.stiffest) {
            raise(&mut network.stiffest[parent as usize], stiffest);
        }
        Coarser { network, parents, edges }
    }
}

fn raise(greatest: &mut f32, value: f32) {
    *greatest = if value > *greatest { value } else { *greatest };
}

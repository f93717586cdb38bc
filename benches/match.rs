//! A ten-minute match on `district`, with its own materials and with one, on one thread. The two
//! worlds take turns, so that they meet the same noise. It also times the welding of one building.

#[path = "../examples/building.rs"]
#[allow(dead_code, reason = "the example has a `main` of its own")]
mod building;
mod support;

use std::alloc::System;
use std::collections::VecDeque;
use std::time::Duration;

use shockfront::bench::{Harness, add_time, timed};
use shockfront::level::{Level, Standard};
use shockfront::{Material, ObjectId, Query, Result, Snapshot, World};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use support::scenes::Dice;
use support::{cpu, live_bytes};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const STEPS: u64 = 36_000;
const STEPS_PER_SECOND: u64 = 60;
const STEPS_PER_SHOT: u64 = 3;
const STEPS_PER_TURN: u64 = 600;
const DEBRIS_LIFE: u64 = 5 * STEPS_PER_SECOND;
const SNAPSHOTS_KEPT: usize = 8;

/// Totals over the match.
#[derive(Default)]
struct Costs {
    steps: Duration,
    snapshots: Duration,
    hashes: Duration,
    saves: Duration,
    packets: Duration,
    broken_bonds: usize,
    packet_bytes: usize,
    grenade_bonds: usize,
    grenade_bytes: usize,
    save_bytes: usize,
    memory: isize,
    peak_memory: isize,
}

struct Match {
    world: World,
    buildings: Vec<ObjectId>,
    dice: Dice,
    /// Each loose piece, and the frame in which it is removed.
    debris: VecDeque<(u64, ObjectId)>,
    snapshots: VecDeque<Snapshot>,
    costs: Costs,
}

impl Match {
    /// With one material for everything, if it is given.
    fn new(only: Option<Material>) -> Result<Self> {
        let engine = cpu(1);
        let before = live_bytes();
        let mut level: Level = Standard::District.generate(0)?;
        if let Some(material) = only {
            let graph = level.graphs[0].graph.clone();
            let none = vec![None; graph.fragments().len()];
            level.graphs[0].graph = graph.with_fragment_materials(none)?.with_bond_materials([])?;
            level.material = material;
        }
        let mut world = level.world(engine)?;
        drop(level);
        world.record_packets(true)?;
        let buildings = world.scene().objects().collect();
        let costs = Costs { memory: live_bytes() - before, ..Costs::default() };
        let (debris, snapshots) = Default::default();
        Ok(Self { world, buildings, dice: Dice::new(1), debris, snapshots, costs })
    }

    /// The level's own weapons, each fired in a room of any building.
    fn weapons(&mut self) -> Result<Vec<Query>> {
        let (frame, dice) = (self.world.frame(), &mut self.dice);
        let building = self.world.scene().placement(dice.pick(&self.buildings))?;
        let mut in_a_room = |height: f32| {
            let [x, z] = [(); 2].map(|()| dice.pick(&[-2.0, 2.0]) + dice.between(-1.6, 1.6));
            building.to_world([x, dice.pick(&[0.0, 3.0, 6.0]) + height, z])
        };
        let (center, muzzle) = (in_a_room(0.6), in_a_room(1.4));
        let [x, y, z] = dice.unit();
        let end = [muzzle[0] + 30.0 * x, muzzle[1] + 3.0 * y, muzzle[2] + 30.0 * z];
        let shot = Query::shot(muzzle, end, 0.1).with_damage(100.0);
        let grenade = Query::radial(center, 1.0, 4.0).with_damage(2000.0).with_penetration(0.15);
        let due = [(STEPS_PER_SHOT, shot), (STEPS_PER_SECOND, grenade)].into_iter();
        Ok(due.filter(|(period, _)| frame % period == 0).map(|(_, query)| query).collect())
    }

    fn step(&mut self) -> Result<()> {
        let (queries, frame) = (self.weapons()?, self.world.frame());
        let Self { world, debris, snapshots, costs, .. } = self;
        snapshots.push_front(add_time(&mut costs.snapshots, || world.snapshot())?);
        add_time(&mut costs.snapshots, || snapshots.truncate(SNAPSHOTS_KEPT));
        add_time(&mut costs.steps, || {
            while let Some(&(_, id)) = debris.front().filter(|&&(due, _)| due <= frame) {
                debris.pop_front();
                // It may have been crushed meanwhile.
                _ = world.remove_object(id);
            }
            world.step(&queries).map(drop)
        })?;
        let pieces = world.changes().splits().flat_map(|split| split.pieces());
        let loose = pieces.filter(|piece| !piece.anchored).filter_map(|piece| piece.object);
        debris.extend(loose.map(|id| (frame + DEBRIS_LIFE, id)));

        add_time(&mut costs.hashes, || world.state_hash())?;
        let bytes = add_time(&mut costs.packets, || world.packet())?.len();
        let bonds = world.changes().broken_bond_count();
        costs.packet_bytes += bytes;
        costs.broken_bonds += bonds;
        if frame % STEPS_PER_SECOND == 0 {
            costs.grenade_bytes += bytes;
            costs.grenade_bonds += bonds;
        }
        Ok(())
    }

    fn take_turn(&mut self) -> Result<()> {
        let others = live_bytes() - self.costs.memory;
        for _ in 0..STEPS_PER_TURN {
            self.step()?;
            self.costs.memory = live_bytes() - others;
            self.costs.peak_memory = self.costs.peak_memory.max(self.costs.memory);
        }
        self.costs.save_bytes = add_time(&mut self.costs.saves, || self.world.save())?.len();
        Ok(())
    }
}

fn main() -> Result<()> {
    let assembly = building::building(3)?;
    let welds = Harness::passes(9).repeat(|| timed(|| assembly.weld().unwrap()));
    println!("welding one building on all threads, median of 9: {:.1} ms\n", welds.median_ms());

    let mut matches = [Match::new(None)?, Match::new(Some(Material::BRICK))?];
    for _ in 0..STEPS / STEPS_PER_TURN {
        matches.iter_mut().try_for_each(Match::take_turn)?;
    }
    println!("{:36} {:>12} {:>12} {:>6}", "", "its own", "all brick", "ratio");
    let row = |title: &str, of: fn(&Costs) -> f64| {
        let [mixed, brick] = matches.each_ref().map(|played| of(&played.costs));
        println!("{title:36} {mixed:12.2} {brick:12.2} {:6.2}", mixed / brick);
    };
    row("step, µs", |costs| costs.steps.as_secs_f64() * 1e6 / STEPS as f64);
    row("snapshot, µs", |costs| costs.snapshots.as_secs_f64() * 1e6 / STEPS as f64);
    row("state hash, µs", |costs| costs.hashes.as_secs_f64() * 1e6 / STEPS as f64);
    row("packet, µs", |costs| costs.packets.as_secs_f64() * 1e6 / STEPS as f64);
    row("save, ms", |costs| costs.saves.as_secs_f64() * 1e3 / (STEPS / STEPS_PER_TURN) as f64);
    row("last save, MB", |costs| costs.save_bytes as f64 / 1e6);
    row("most memory, MB", |costs| costs.peak_memory as f64 / 1e6);
    row("broken bonds", |costs| costs.broken_bonds as f64);
    row("all packets, MB", |costs| costs.packet_bytes as f64 / 1e6);
    row("bytes a broken bond, on grenades", |costs| {
        costs.grenade_bytes as f64 / costs.grenade_bonds as f64
    });
    Ok(())
}

//! Steps whose blasts crowd the scene, so that they are matched to objects through a grid.

use shockfront::{Backend, Error, Limits, Query, World};

use crate::support::scenes::Dice;
use crate::support::{cpu_engines, engine, worlds};

fn field(backend: Backend, limits: Limits) -> World {
    worlds::field(engine(backend), limits)
}

/// The pairs and the hits that a frame of hits has.
fn sizes(queries: &[Query]) -> (usize, usize) {
    let mut world = field(Backend::Cpu, Limits::default());
    let hits = world.evaluate(queries).unwrap().len();
    (world.engine().stats().pairs, hits)
}

fn open_blasts() -> Vec<Query> {
    let mut blasts = worlds::barrage(&mut Dice::new(1));
    blasts.retain(|blast| blast.penetration.is_none() && blast.impulse == 0.0);
    blasts
}

#[test]
fn breaks_causes_and_cracks_are_the_reference_s() {
    let play = |engine| {
        let mut world = worlds::field(engine, Limits::default());
        let steps = [0; 3].map(|_| worlds::shell(&mut world));
        assert!(world.piece_count() > 1000);
        (steps, world.state_hash().unwrap())
    };
    let expected = play(engine(Backend::Reference));
    cpu_engines().into_iter().for_each(|engine| assert!(play(engine) == expected));
}

#[test]
fn limits_go_by_the_tree_s_pairs_although_the_grid_counts_more() {
    let blasts = open_blasts();
    let (pairs, hits) = sizes(&blasts);
    let step = |backend, limits| {
        let mut world = field(backend, limits);
        let (before, outcome) = (world.state_hash(), world.step(&blasts).map(drop));
        assert_eq!(world.state_hash() == before, outcome.is_err());
        outcome.map(|()| (world.state_hash().unwrap(), world.engine().stats().pairs))
    };
    let (hash, by_cells) = step(Backend::Cpu, Limits::default()).unwrap();
    assert!(by_cells > pairs);

    let set: [fn(&mut Limits) -> &mut usize; 2] = [|all| &mut all.pairs, |all| &mut all.hits];
    for ((name, needed), set) in [("pairs", pairs), ("hits", hits)].into_iter().zip(set) {
        let mut limits = Limits::default();
        *set(&mut limits) = needed;
        assert_eq!(step(Backend::Cpu, limits), Ok((hash, pairs)));
        *set(&mut limits) -= 1;
        for backend in [Backend::Cpu, Backend::Reference] {
            assert_eq!(step(backend, limits), Err(Error::Limit { name, limit: needed - 1 }));
        }
    }
}

#[test]
fn a_blast_with_a_number_that_is_not_finite_is_named() {
    let mut world = field(Backend::Cpu, Limits::default());
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let point = [bad, 0.0, 1.0];
        let queries = [
            Query::radial(point, 1.0, 9.0),
            Query::radial([0.0; 3], 1.0, bad),
            Query::capsule(point, [0.0; 3], 0.1, 0.2),
            Query::capsule([0.0; 3], point, 0.1, 0.2),
        ];
        for (query, at) in queries.into_iter().flat_map(|query| [(query, 0), (query, 99)]) {
            let mut blasts = open_blasts();
            blasts[at] = query.on_layers(1);
            let error = world.step(&blasts).unwrap_err().to_string();
            assert!(error.contains(&format!("query {at}")), "{error}");
        }
    }
    assert_eq!(world.frame(), 0);
}

#[test]
fn a_remote_copy_follows_them_with_their_cracks() {
    let [mut owner, mut copy] = [0; 2].map(|_| field(Backend::Cpu, Limits::default()));
    owner.record_packets(true).unwrap();
    copy.load(&owner.save().unwrap()).unwrap();
    for seed in 0..2 {
        owner.step(&worlds::barrage(&mut Dice::new(seed))).unwrap();
        let followed = copy.apply_packet(&owner.packet_with_cracks().unwrap()).unwrap();
        assert!(**followed == **owner.changes() && !followed.cracks().is_empty());
        assert_eq!(followed.cracks().len(), owner.changes().cracks().len());
        assert_eq!(copy.structure_hash(), owner.structure_hash());
    }
}

//! Finer fragments.

use shockfront::Graph;
use shockfront::author::Fracture;
use shockfront_c::*;

use crate::support::*;

#[test]
fn a_crushed_fragment_gives_way_to_pieces_of_the_finer_graph() {
    let def = ShockFractureDef { pieces: 4, finer_pieces: &3, finer_level_count: 1, ..zeroed() };
    let asset = get!(shock_fracture_box([0.5; 3].into(), &def));
    let expected = Fracture::cuboid([0.5; 3]).with_pieces(4).with_finer(3).build().unwrap();
    assert!(filled!(shock_asset_bake(asset)) == expected.to_asset().to_bytes());
    let finer = get!(shock_asset_finer(asset));
    assert!(filled!(shock_asset_bake(finer)) == expected.to_asset().finer().unwrap().to_bytes());
    assert_eq!(unsafe { shock_asset_finer(finer, &mut zeroed()) }, ShockStatus::Invalid);

    let (world, object) = wall_in_c(&cpu(), asset);
    let graph = get!(shock_object_info(world, object)).graph;
    let finer = value!(get!(shock_graph_levels(world, graph)).finer).unwrap();
    let levels = get!(shock_graph_levels(world, finer));
    assert_eq!((value!(levels.finer), value!(levels.coarser)), (None, Some(graph)));
    ok!(shock_fragment_crush(world, object, 2));
    step(world, &[]);
    let pieces = filled!(shock_changes_new_objects(world));
    let of_finer = pieces.iter().filter(|piece| piece.graph == finer);
    let found = of_finer.map(|at| (value!(at.crushed), list(at.fragments, 1)[0], at.placement));
    let ids = expected.graph().finer_fragments(2);
    assert!(!ids.is_empty() && found.eq(ids.map(|id| (Some(2), id, at([0.0, 1.5, 0.0])))));
    let graphs = lent!(shock_changes_pieces(world)).iter().map(|piece| piece.graph);
    assert!(graphs.eq(pieces.iter().map(|piece| piece.graph)));
}

#[test]
fn a_graph_from_arrays_takes_finer_fragments() {
    let centers = [[-0.25, 0.0, 0.0], [0.25, 0.0, 0.0]];
    let def = ShockGraphDef { centers: centers.as_ptr().cast(), fragment_count: 2, ..zeroed() };
    let (finer, parents) = (get!(shock_asset_from_arrays(&def)), [1, 1]);
    let def = ShockGraphDef { finer, finer_parents: parents.as_ptr(), finer_count: 2, ..def };
    let asset = get!(shock_asset_from_arrays(&def));
    let plain = || Graph::new(centers, []).unwrap();
    let expected = plain().with_finer(plain(), parents).unwrap();
    assert_eq!(get!(shock_asset_hash(asset)), expected.content_hash());
    let info = get!(shock_asset_info(asset));
    assert_eq!(list(info.finer_parents, info.finer_count), parents);
    let read_out = get!(shock_asset_finer(asset));
    assert_eq!(get!(shock_asset_hash(read_out)), plain().content_hash());

    let forgotten = ShockGraphDef { finer: zeroed(), ..def };
    let status = unsafe { shock_asset_from_arrays(&forgotten, &mut zeroed()) };
    assert_eq!(status, ShockStatus::StaleHandle);
}
